#include "policies/preemption.hpp"

#include <algorithm>

namespace nightjar {
namespace {

struct Choice {
  const Victim* victim;
  const Victim::Way* way;  // Null once it is spared.
};

// In slot-seconds. Suspension and checkpoints lose next to nothing, but among them too the fewest and youngest go
// first.
double loss(const Victim& victim, const Victim::Way& way) {
  const double weight = way.how == Eviction::suspend ? 1e-9 : way.how == Eviction::checkpoint ? 1e-3 : 1;
  const double to_restart = way.how == Eviction::suspend ? 86400 : 1;
  return weight * victim.slots * (seconds(victim.has_run) + to_restart);
}

// Starts from evicting everyone, and lets off the dearest for as long as the task still fits.
EvictionPlan spare_in_turn(const Appetite& appetite, Amounts room, const std::vector<Victim>& victims, bool by_slot) {
  std::vector<Choice> choices;
  choices.reserve(victims.size());
  for (const Victim& victim : victims)
    choices.push_back({&victim, victim.stronger ? &*victim.stronger : &victim.usual});
  const auto relax = [&](auto weaker_way) {
    std::ranges::stable_sort(choices, std::greater(), [&](const Choice& choice) {
      return loss(*choice.victim, *choice.way) / (by_slot ? choice.victim->slots : 1);
    });
    for (Choice& choice : choices) {
      const Victim::Way* weaker = weaker_way(*choice.victim);
      Amounts then = room - choice.way->frees;
      if (weaker != nullptr) then.add(weaker->frees);
      if (appetite.slots_within(then) == 0) continue;
      room = then;
      choice.way = weaker;
    }
  };
  relax([](const Victim& victim) { return &victim.usual; });
  relax([](const Victim&) -> const Victim::Way* { return nullptr; });

  EvictionPlan plan;
  for (const auto [victim, way] : choices) {
    if (way == nullptr) continue;
    plan.evictions.emplace_back(victim->attempt, way->how);
    plan.lost_work += loss(*victim, *way);
  }
  return plan;
}

}  // namespace

Amounts room_at_most(Amounts room, const std::vector<Victim>& victims) {
  for (const Victim& victim : victims) room.add(victim.stronger.value_or(victim.usual).frees);
  return room;
}

std::optional<EvictionPlan> choose_victims(const Appetite& appetite, const Amounts& room,
                                           const std::vector<Victim>& victims) {
  const Amounts most = room_at_most(room, victims);
  if (appetite.slots_within(most) == 0) return std::nullopt;
  // The best set is a knapsack problem. Each of these two orders is right where the other is most wrong.
  EvictionPlan one = spare_in_turn(appetite, most, victims, false);
  EvictionPlan other = spare_in_turn(appetite, most, victims, true);
  return other.lost_work < one.lost_work ? std::move(other) : std::move(one);
}

}  // namespace nightjar

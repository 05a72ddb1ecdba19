#include "schedd/engine/claims.hpp"

#include <algorithm>

#include "schedd/engine/booking.hpp"

namespace nightjar {

Amounts Claims::unclaimed_room(const Host& host) const {
  Amounts room = state_.room_on(host);
  if (held_on_hosts_.empty()) return room;
  if (const auto held = held_on_hosts_.find(&host); held != held_on_hosts_.end()) room.add(held->second, -1);
  return room - held_in_pool_;
}

std::uint32_t Claims::slots_for(const Want& want, const Host& host) {
  const std::uint32_t fitting = want.appetite.slots_within(unclaimed_room(host));
  if (fitting == 0 || !may_use(state_, want, host)) return 0;
  return std::min(fitting, slots_permitted(want, host));
}

std::optional<Amounts> Claims::room_before_eviction(const Want& want, const Host& host) {
  return slots_permitted(want, host) > 0 ? std::optional(unclaimed_room(host)) : std::nullopt;
}

std::uint32_t Claims::slots_permitted(const Want& want, const Host& host) {
  const Appetite& appetite = want.appetite;
  std::uint32_t slots = appetite.max_slots;
  for (const auto& [counter, most, left] : headroom_for(state_, want, host)) {
    Amounts& held = held_under_limits_[counter];
    const Amounts open = left - held;
    slots = std::min(slots, appetite.slots_within(open));
    if (slots > 0) continue;
    // What is left under the limit is kept for it too, or smaller tasks could starve it there.
    if (const auto lacking = appetite.lacking_in(open); lacking && appetite.slots_within(most) > 0) {
      held.set(*lacking, left[*lacking]);
    }
    return 0;
  }
  for (auto& [index, lane] : lanes_) {
    settle(lane);
    if (!lane.reserved || lane.reserved->is_cleared_by(want, state_.now)) continue;
    Amounts spare = lane.reserved->reservation.spare;
    if (lane.reserved->host != &host) {
      const Amounts pooled = state_.policy->pooled();
      const Amounts any = Amounts::unlimited(state_.policy->resources.size());
      spare = any - any.masked(pooled) + spare.masked(pooled);
    }
    slots = std::min(slots, appetite.slots_within(spare));
  }
  return slots;
}

void Claims::note_start(const Want& want, const Host& host, std::uint32_t slots) {
  for (auto& [index, lane] : lanes_) {
    if (!lane.reserved || lane.reserved->is_cleared_by(want, state_.now)) continue;
    const Amounts taken = want.appetite.with_slots(slots);
    lane.reserved->reservation.spare.add(lane.reserved->host == &host ? taken : taken.masked(state_.policy->pooled()),
                                         -1);
  }
}

void Claims::hold_room(const Want& want, const Host& host) {
  const Amounts amounts = want.appetite.with_slots(want.appetite.min_slots);
  const Amounts pooled = amounts.masked(state_.policy->pooled());
  held_on_hosts_[&host].add(amounts - pooled);
  held_in_pool_.add(pooled);
  for (const auto& limit : headroom_for(state_, want, host)) held_under_limits_[limit.counter].add(amounts);
}

void Claims::note_waiting(std::size_t lane, Want want) {
  if (Lane& own = lanes_[lane]; !own.reserved) own.waiting.push_back(std::move(want));
}

bool Claims::has_reservation(std::size_t lane) {
  settle(lanes_[lane]);
  return lanes_[lane].reserved.has_value();
}

void Claims::settle(Lane& lane) {
  for (const Want& want : std::exchange(lane.waiting, {})) {
    if ((lane.reserved = soonest_fit(state_, want, planned_end))) return;
  }
}

}  // namespace nightjar

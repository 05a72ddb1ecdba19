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
  std::uint32_t slots = want.appetite.slots_within(unclaimed_room(host));
  if (slots == 0 || !may_use(state_, want, host)) return 0;
  for (const auto& limit : headroom_for(state_, want, host, held_under_limits_))
    slots = std::min(slots, want.appetite.slots_within(limit.left));
  return slots == 0 ? 0 : std::min(slots, slots_permitted(want, host));
}

bool Claims::hold_under_limit(const Want& want) {
  std::optional<LimitLedger::Headroom> blocking;
  for (const Host& host : state_.hosts) {
    if (!may_use(state_, want, host)) continue;
    const auto limits = headroom_for(state_, want, host, held_under_limits_);
    const auto tight =
        std::ranges::find_if(limits, [&](const auto& limit) { return want.appetite.slots_within(limit.left) == 0; });
    if (tight == limits.end()) return false;
    if (!blocking) blocking = *tight;
  }
  if (blocking && want.appetite.slots_within(blocking->most) > 0) {
    const std::size_t lacking = want.appetite.lacking_in(blocking->left).value();
    Amounts& held = held_under_limits_[blocking->counter];
    held.set(lacking, held[lacking] + std::max<std::int64_t>(0, blocking->left[lacking]));
  }
  return true;
}

std::optional<Amounts> Claims::room_before_eviction(const Want& want, const Host& host) {
  return slots_permitted(want, host) > 0 ? std::optional(unclaimed_room(host)) : std::nullopt;
}

std::uint32_t Claims::slots_permitted(const Want& want, const Host& host) {
  const Appetite& appetite = want.appetite;
  std::uint32_t slots = appetite.max_slots;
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
  if (!state_.policy->limits.empty() && hold_under_limit(want)) return;
  if (Lane& own = lanes_[lane]; !own.reserved) own.waiting.push_back(std::move(want));
}

bool Claims::has_reservation(std::size_t lane) {
  settle(lanes_[lane]);
  return lanes_[lane].reserved.has_value();
}

void Claims::settle(Lane& lane) {
  for (const Want& want : std::exchange(lane.waiting, {})) {
    if ((lane.reserved = soonest_fit(state_, want, planned_end, held_under_limits_))) return;
  }
}

}  // namespace nightjar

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

Pieces Claims::pieces_for(const Want& want, const std::vector<const Host*>& hosts) {
  std::int64_t free = 0;
  for (const Host* host : hosts) free += host->free_slots();
  if (free < want.appetite.min_slots) return {};

  for (auto& [index, lane] : lanes_) settle(lane);
  Claims trial = *this;  // The pieces compete for licences and under limits.
  const bool one_by_one =
      want.suspended == nullptr && want.job->request().allocation.rule == Allocation::Rule::round_robin;
  std::uint32_t total = 0;
  const auto take = [&](Want piece, const Host& host) {
    piece.appetite.max_slots =
        std::min({piece.appetite.max_slots, want.appetite.max_slots - total, one_by_one ? 1 : UINT32_MAX});
    const std::uint32_t slots = trial.slots_for(piece, host);
    if (slots == 0) return slots;
    trial.note_start(piece, {{&host, slots}});
    trial.hold_room(piece, {{&host, slots}});
    total += slots;
    return slots;
  };
  Pieces pieces;
  for (const Host* host : hosts) {
    if (const auto slots = take(piece_of(state_, want, *host, pieces.empty()), *host)) pieces.push_back({host, slots});
    if (total == want.appetite.max_slots) break;
  }
  for (std::uint32_t before = 0; one_by_one && std::exchange(before, total) != total;) {
    for (Piece& piece : pieces) {
      Want more = piece_of(state_, want, *piece.host, false);
      more.appetite.per_task = {};
      piece.slots += take(more, *piece.host);
    }
  }
  return total >= want.appetite.min_slots ? pieces : Pieces();
}

bool Claims::hold_under_limit(const Want& want) {
  std::optional<LimitLedger::Headroom> blocking;
  for (const Host& host : state_.hosts) {
    if (!may_use(state_, want, host)) continue;
    const auto limits = headroom_for(state_, want, host, held_under_limits_);
    const auto tight = std::ranges::find_if(
        limits, [&](const auto& limit) { return appetite_under(state_, want, limit).slots_within(limit.left) == 0; });
    if (tight == limits.end()) return false;
    if (!blocking) blocking = *tight;
  }
  if (blocking && appetite_under(state_, want, *blocking).slots_within(blocking->most) > 0) {
    const std::size_t lacking = appetite_under(state_, want, *blocking).lacking_in(blocking->left).value();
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
    const Amounts any = Amounts::unlimited(state_.policy->resources.size());
    const auto here = lane.reserved->spare_on.find(&host);
    const Amounts spare =
        here != lane.reserved->spare_on.end() ? here->second : any - any.masked(state_.policy->pooled());
    slots = std::min(slots, appetite.slots_within(spare + lane.reserved->spare_in_pool));
  }
  return slots;
}

Amounts Claims::amounts_of(const Want& want, const Pieces& pieces, const Piece& piece) const {
  if (!want.spans_hosts) return want.appetite.with_slots(piece.slots);
  return piece_of(state_, want, *piece.host, &piece == pieces.data()).appetite.with_slots(piece.slots);
}

void Claims::note_start(const Want& want, const Pieces& pieces) {
  for (auto& [index, lane] : lanes_) {
    if (!lane.reserved || lane.reserved->is_cleared_by(want, state_.now)) continue;
    for (const Piece& piece : pieces) {
      const Amounts taken = amounts_of(want, pieces, piece);
      const Amounts pooled = taken.masked(state_.policy->pooled());
      lane.reserved->spare_in_pool.add(pooled, -1);
      if (const auto here = lane.reserved->spare_on.find(piece.host); here != lane.reserved->spare_on.end())
        here->second.add(taken - pooled, -1);
    }
  }
}

void Claims::hold_room(const Want& want, const Pieces& pieces) {
  for (const Piece& piece : pieces) {
    const Amounts amounts = amounts_of(want, pieces, piece);
    const Amounts pooled = amounts.masked(state_.policy->pooled());
    held_on_hosts_[piece.host].add(amounts - pooled);
    held_in_pool_.add(pooled);
    for (const auto& limit : headroom_for(state_, want, *piece.host)) held_under_limits_[limit.counter].add(amounts);
  }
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

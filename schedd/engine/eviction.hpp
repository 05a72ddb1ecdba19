#pragma once

// Which tasks a waiting one may push aside: those of queues that its own preempts, those that have borrowed its hosts,
// those whose turn is over, and for an expedited job any other.

#include <functional>
#include <optional>
#include <string>

#include "policies/preemption.hpp"
#include "schedd/engine/want.hpp"

namespace nightjar {

// Quick looks: if both are false, there is certainly nobody to evict.
[[nodiscard]] bool any_turn_is_over(const State& state, QueueIndex queue);
[[nodiscard]] bool might_evict(const State& state, QueueIndex queue, Access access, bool expedited);

struct RoomPlan {
  Pieces pieces;
  EvictionPlan plan;  // Empty if tasks that are leaving already will make enough room.
};

// What is free on a host for the task, or for its piece there. Nothing if the host must not be used.
using RoomOn = std::function<std::optional<Amounts>(const Want&, const Host&)>;
[[nodiscard]] std::optional<RoomPlan> plan_room(const State& state, const Want& want, const RoomOn& room_on,
                                                const HeldUnderLimits& held = {});
void make_room(State& state, const Want& want, const RoomPlan& room);

// If there are victims on the host but evicting them would not do: what would still be lacking, and who has it.
[[nodiscard]] std::optional<Refusal> why_eviction_fails(const State& state, const Want& want, const Host& host);
// When one of the queue's tasks next comes to the end of a turn.
[[nodiscard]] Time next_end_of_turn(const State& state, QueueIndex queue);

}  // namespace nightjar

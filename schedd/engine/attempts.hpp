#pragma once

// An attempt's life in the engine: started, perhaps suspended or told to stop, and ended.

#include <functional>
#include <string>

#include "schedd/engine/state.hpp"

namespace nightjar {

// Starts the job's lowest task that is free to start there.
void start_attempt(State& state, Job& job, QueueIndex queue, const Pieces& pieces);
void start_copy(State& state, const Attempt& original, Piece piece);
// The task's live attempts that could still give it its outcome.
[[nodiscard]] std::vector<Attempt*> rivals_of(State& state, TaskKey task);
// A donor that is switched off must not keep a finished job waiting.
void end_superseded_attempts(State& state, const Host& host);
void order_start(State& state, const Attempt& attempt, const HostShare& share);
// Tells a host how the attempt stands.
void order_steer(State& state, const Attempt& attempt, const HostShare& share);
// Books an attempt, new or restored.
void enter_attempt(State& state, LiveAttempt live);

// Changes whether an attempt is suspended or to stop, keeping its clock and bookings right, and tells its host.
void steer_attempt(State& state, Attempt& attempt, const std::function<void(LiveAttempt&)>& change);
void stop_attempt(State& state, Attempt& attempt, StopOrder order);
[[nodiscard]] StopOrder stop_order(Ending ending, std::string cause);
// `reason` completes "suspended", "requeued" or "killed". There is no order for a suspension.
[[nodiscard]] std::optional<StopOrder> order_to_evict(const State& state, const Attempt& attempt, Eviction how,
                                                      const std::string& reason);
void evict(State& state, Attempt& attempt, Eviction how, const std::string& reason);

// Releases the booking, records the outcome, and decides what becomes of the task.
void end_attempt(State& state, AttemptKey key, Outcome outcome);
// Takes a success for an attempt that was given up as lost, unless the task has been started again since.
void accept_late_success(State& state, const Host& host, AttemptKey key, Outcome outcome);

}  // namespace nightjar

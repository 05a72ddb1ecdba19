#pragma once

// An attempt's life in the engine: started, perhaps suspended or told to stop, and ended.

#include <functional>
#include <string>

#include "schedd/engine/state.hpp"

namespace nightjar {

// Starts the job's lowest task that is free to start.
void start_attempt(State& state, Job& job, QueueIndex queue, HostId host, std::uint32_t slots);
// Books an attempt, new or restored.
void enter_attempt(State& state, LiveAttempt live);

// Changes whether an attempt is suspended or to stop, keeping its clock and bookings right, and tells its host.
void steer_attempt(State& state, Attempt& attempt, const std::function<void(LiveAttempt&)>& change);
void stop_attempt(State& state, Attempt& attempt, StopOrder order);
[[nodiscard]] StopOrder stop_order(Ending ending, std::string cause);
// `reason` completes "suspended", "requeued" or "killed".
void evict(State& state, Attempt& attempt, Eviction how, const std::string& reason);

// Releases the booking, records the outcome, and decides what becomes of the task.
void end_attempt(State& state, AttemptKey key, Outcome outcome);

}  // namespace nightjar

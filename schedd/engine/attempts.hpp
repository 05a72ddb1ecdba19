#pragma once

// An attempt's life in the engine: booked, perhaps told to stop, and ended.

#include <span>
#include <string>

#include "schedd/engine/state.hpp"

namespace nightjar {

// Starts the job's lowest task that is free to start.
void start_attempt(State& state, Job& job, HostId host, std::uint32_t slots);
// Books an attempt, new or restored.
void enter_attempt(State& state, LiveAttempt attempt);
void stop_attempt(State& state, LiveAttempt& attempt, Ending ending, std::string cause, std::string deleted_by = {});
// Releases the booking, records the outcome, and decides what becomes of the task.
void end_attempt(State& state, AttemptKey key, Outcome outcome);

}  // namespace nightjar

#pragma once

// What the engine does for sweeps alone: points, chunks and --max-failures.

#include <functional>

#include "schedd/engine/state.hpp"

namespace nightjar {

// Throws InputError unless the design is sound and has a point for each task.
void check_design(const Submission& submission);

void add_variables(const Job& job, LiveAttempt& order);

// Takes a chunk's outcome apart, and visits each of its tasks as if it had run alone.
void split_chunk(const State& state, const LiveAttempt& attempt, Outcome outcome,
                 const std::function<void(const LiveAttempt&, Outcome)>& visit);

// Holds the job if that is one too many.
void note_sweep_failure(State& state, Job& job);
// Says whether it had been held for its failures. The count starts again.
bool lift_halt(Job& job);

}  // namespace nightjar

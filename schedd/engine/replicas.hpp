#pragma once

// With --replicas N, a task runs on one host after another until more than half of N have given the same result, so
// hosts that agree cost only that many runs.

#include "schedd/engine/state.hpp"

namespace nightjar {

// Counts the outcome as its host's vote, and says whether that settles the task. If no majority is possible any more,
// the outcome becomes that of a disagreement.
[[nodiscard]] bool cast_vote(State& state, Job& job, const LiveAttempt& attempt, Outcome& outcome, TaskPast& past);

// After a restart, once the job and its tasks' pasts have been entered.
void recall_votes(State& state, Job& job);

}  // namespace nightjar

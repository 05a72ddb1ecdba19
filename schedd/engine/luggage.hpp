#pragma once

// The engine's part in staging: what goes out with an attempt, and which results are kept. The files themselves never
// pass through it.

#include "schedd/engine/state.hpp"

namespace nightjar {

// Null unless the job is staged.
[[nodiscard]] std::unique_ptr<Luggage> luggage_of(const JobSpec& spec);

void plan_staging(const State& state, const Job& job, const Queue& queue, const Host& host, LiveAttempt& attempt);

// Takes the results out of the record. Those of a task's outcome are stored, as are the streams of an earlier attempt
// that `is_worth_reading`.
void dispose_of_results(State& state, const Job& job, AttemptRecord& record, bool is_worth_reading);
// Learns where its files are, and how long its tasks take.
void note_staged_run(State& state, Job& job, const LiveAttempt& attempt, const Outcome& outcome);
[[nodiscard]] Bytes bytes_missing_on(const State& state, const Job& job, const Host& host);

// `bytes` is the size of those that had not been fetched before.
void note_fetched(State& state, UserId owner, const std::vector<AttemptKey>& attempts, Bytes bytes, Time at);
[[nodiscard]] Bytes unfetched_bytes(const State& state, UserId owner);

}  // namespace nightjar

#pragma once

// Tells a host that fails a job's tasks from tasks that fail by themselves. It all goes by job, so one user's failures
// never cost a host its place for others.
//
// - A task that never started, or a rerunnable task of an array that failed suspiciously, is tried on another host.
// - A host where the array keeps failing, while it does better elsewhere, gets one task at a time, ever more rarely.
// - One where it has never succeeded is excluded once three of its failures have succeeded elsewhere.

#include <optional>
#include <string>

#include "schedd/engine/state.hpp"

namespace nightjar {

// Notes how an attempt ended. Says whether the task is to be tried on another host before this outcome counts.
[[nodiscard]] bool deserves_another_host(State& state, Job& job, const LiveAttempt& attempt, const Outcome& outcome,
                                         TaskPast& past);

// Any end of its own but a success, a rerun or an error.
[[nodiscard]] bool is_plain_failure(const Outcome& outcome);
void exclude_host(State& state, Job& job, HostId host, const std::string& reason);
// Says whether any host could ever give the task more than that cap. If so, the task waits for one that does.
[[nodiscard]] bool may_find_more_memory(State& state, Job& job, TaskNumber task, std::uint64_t cap);
// Gives the job a class of its own.
void set_apart(State& state, Job& job);

// The lowest task that is free to start there.
[[nodiscard]] std::optional<Position> next_task_for(const State& state, const Job& job, const Host& host);
[[nodiscard]] bool shuns(const State& state, const Job& job, const Host& host);
[[nodiscard]] Refusal shunning(const State& state, const Job& job, const Host& host);
// When time alone may next change what it shuns.
[[nodiscard]] Time next_change_of_mind(const State& state, const Job& job);

[[nodiscard]] google::protobuf::RepeatedPtrField<std::string> excluded_hosts(const State& state, const Job& job);
// After a restart, once the job and its tasks' pasts have been entered.
void recall_experience(State& state, Job& job, const JobProgress& progress);
// Says whether any job held something against it.
bool forgive_host(State& state, HostId host);

}  // namespace nightjar

#pragma once

// Files jobs in classes, and classes in queues, so that a pass finds what is ready without looking at what is not.

#include <string>

#include "schedd/engine/state.hpp"

namespace nightjar {

// The queues that take a request under a policy and its hosts. Throws InputError.
[[nodiscard]] std::vector<QueueIndex> queues_for(const Policy& policy, const std::vector<Host>& hosts,
                                                 const Request& request);

// The same, but a job that was running when the policy stopped admitting it keeps its terms, in its own or the first
// queue.
[[nodiscard]] std::vector<QueueIndex> queues_for_accepted(const Policy& policy, const std::vector<Host>& hosts,
                                                          const Request& request);

// The needs must name only resources that the policy has.
void join_class(State& state, Job& job, const Needs& needs, bool expedited);
void leave_class(State& state, Job& job);
void count_waiting_tasks(Job& job);
// Works out the class's request and queues again, after a change of policy or hosts.
void reconsider_class(State& state, RequestClass& request_class);

// Files the job as ready to start or not, at its present rank.
void update_readiness(State& state, Job& job);
void unfile(State& state, Job& job);

[[nodiscard]] UsageAccount& account_of(State& state, bool is_project, const std::string& name);
// What a strategy is told of a job. It points into the state, and leaves `priority_gap` to the pass.
[[nodiscard]] Contender contender_of(const State& state, const Job& job, QueueIndex queue);

[[nodiscard]] std::optional<Duration> guessed_run_time(const State& state, const Job& job, QueueIndex queue);

}  // namespace nightjar

#pragma once

// Puts failed tasks back in the queue, in the job that they belong to, which may have finished.

#include "core/job_past.hpp"
#include "schedd/engine/state.hpp"

namespace nightjar {

struct RetryOrder {
  Retry request;
  // As they are to be from now on.
  Blob script;
  Blob environment;
};

// Whether no job among them has ended or begun again, and no task that they hang on has failed, since they were read.
[[nodiscard]] bool are_current(const State& state, const JobPasts& pasts);

// `pasts` has each job and all that it depends on. Throws InputError, having changed nothing.
std::vector<Retried> retry_jobs(State& state, const Caller& caller, std::vector<RetryOrder> orders,
                                const JobPasts& pasts);

}  // namespace nightjar

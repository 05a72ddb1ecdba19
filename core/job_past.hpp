#pragma once

#include "core/changes.hpp"
#include "core/task_set.hpp"

namespace nightjar {

// What history has of a job that is to be retried, or that such a job depends on.
struct JobPast {
  std::optional<JobSummary> result;  // Once it has finished.
  JobRecord record;
  TaskSet failed;
  std::vector<AttemptRecord> cancellations;  // Of the failed tasks that ended while they waited.
  std::uint32_t last_attempt = 0;
  Blob script;
  Blob environment;
  Blob design;
};

using JobPasts = std::map<JobId, JobPast>;

}  // namespace nightjar

#pragma once

#include "cli/client/connection.hpp"
#include "core/task_set.hpp"

namespace nightjar {

// The record is null for a task that has no outcome.
using TaskVisitor = std::function<void(TaskNumber, const AttemptRecord*)>;

// The next page is on its way while one is visited, so the visitor must not use the connection.
void for_each_task(Connection& connection, const JobRecord& job, const TaskSet& wanted, bool with_usage,
                   const TaskVisitor& visit);

}  // namespace nightjar

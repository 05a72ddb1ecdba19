#pragma once

// qsub -sync y.

#include "cli/client/connection.hpp"
#include "core/ids.hpp"

namespace nightjar {

// From now on SIGINT and SIGTERM make the descriptor readable instead of ending the program.
[[nodiscard]] Fd catch_termination();

// Waits for the job, prints how each task ended, and returns the exit status. An interruption deletes the job.
[[nodiscard]] int wait_and_report(Connection& connection, const Submitted& submitted, const Fd& interrupt, bool json);

}  // namespace nightjar

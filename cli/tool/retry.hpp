#pragma once

#include "cli/client/connection.hpp"

namespace nightjar {

// Says what was done, by the job's name and id, and returns the exit status.
int send_retries(Connection& connection, const wire::Retries& retries, bool json);

}  // namespace nightjar

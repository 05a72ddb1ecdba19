#pragma once

#include "cli/client/connection.hpp"
#include "cli/tool/invocation.hpp"

namespace nightjar {

void report_on_job(Connection& connection, const std::string& job, bool json);
void report_on_period(Connection& connection, const Invocation& invocation);

}  // namespace nightjar

#pragma once

#include "cli/tool/invocation.hpp"

namespace nightjar {

int run_up(const Invocation& invocation);
int run_down(const Invocation& invocation);
int run_env(const Invocation& invocation);
int run_status(const Invocation& invocation);
int run_sql(const Invocation& invocation);
int run_wait(const Invocation& invocation);
int run_logs(const Invocation& invocation);
int run_why(const Invocation& invocation);

}  // namespace nightjar

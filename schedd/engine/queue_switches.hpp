#pragma once

#include <string>

#include "schedd/engine/state.hpp"

namespace nightjar {

// qmod on queues: disabling keeps tasks from starting, and suspending also stops those that run.
SwitchedQueues switch_queues(State& state, const std::string& actor, const SwitchQueues& request);

}  // namespace nightjar

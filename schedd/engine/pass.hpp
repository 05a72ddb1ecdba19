#pragma once

#include "schedd/engine/state.hpp"

namespace nightjar {

// Starts all that can start. It costs in proportion to ready classes and to starts, never to waiting tasks.
void run_pass(State& state);

}  // namespace nightjar

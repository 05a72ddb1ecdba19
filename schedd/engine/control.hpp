#pragma once

#include "schedd/engine/state.hpp"

namespace nightjar {

// Deletes, holds, releases or clears jobs, working past those that it cannot. Throws InputError, having changed
// nothing, if the request itself is at fault.
Controlled control_jobs(State& state, const Caller& caller, const Control& request);

}  // namespace nightjar

#pragma once

#include "schedd/engine/state.hpp"

namespace nightjar {

// After a pass: once all of an array has started, copies its stragglers to donors that nothing else wants, and takes
// such copies back when something does. Only sandboxed tasks are copied, since they can have no effect but their
// result.
void manage_copies(State& state);

}  // namespace nightjar

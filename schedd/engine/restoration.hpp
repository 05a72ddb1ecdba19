#pragma once

#include "schedd/engine/state.hpp"

namespace nightjar {

// After a backup was taken, any task of it may have run and been forgotten by its host. So none is taken for one that
// never started, and with `holds_jobs` those that may not be rerun wait for a person to release them.
void settle_restoration(State& state, bool holds_jobs);

}  // namespace nightjar

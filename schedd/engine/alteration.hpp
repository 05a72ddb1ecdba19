#pragma once

#include <optional>

#include "schedd/engine/state.hpp"

namespace nightjar {

// qalter. A change either takes effect or is refused with InputError, having changed nothing.
void alter_job(State& state, const Caller& caller, const Alteration& request, std::optional<Blob> environment);

}  // namespace nightjar

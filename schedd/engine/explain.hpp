#pragma once

// Why a job waits. Worked out on request, with the same checks that a pass makes.

#include <optional>
#include <vector>

#include "schedd/engine/state.hpp"

namespace nightjar {

// Why none of the known hosts could ever run the demand.
[[nodiscard]] std::optional<Refusal> why_never(const State& state, const Demand& demand);
// Nothing if no task of the job waits.
[[nodiscard]] std::optional<Refusal> why_waiting(const State& state, const Job& job);
[[nodiscard]] std::vector<JobId> unfinished_predecessors(const State& state, const Job& job);

}  // namespace nightjar

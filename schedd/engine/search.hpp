#pragma once

#include <optional>

#include "schedd/engine/state.hpp"

namespace nightjar {

enum class Condition : std::uint8_t { any, waiting, held, running, in_error };

// The newest unfinished job before that one that may be in that condition. Few are running or in error, so those are
// found without a look at the rest.
[[nodiscard]] const Job* candidate_before(const State& state, JobId before, Condition condition);
[[nodiscard]] bool is_in(const Job& job, Condition condition);

}  // namespace nightjar

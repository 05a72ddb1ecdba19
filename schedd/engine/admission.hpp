#pragma once

// Accepts or refuses a submission.

#include <string>
#include <vector>

#include "schedd/engine/state.hpp"

namespace nightjar {

// The words of the dependency lists that history has yet to answer for in `submission.finished`.
[[nodiscard]] std::vector<std::string> unresolved_dependencies(const State& state, UserId owner,
                                                               const Submission& submission);

// Throws InputError, having changed nothing.
Submitted admit(State& state, const Identity& owner, Submission submission);

}  // namespace nightjar

#pragma once

// Accepts or refuses a submission.

#include <string>
#include <vector>

#include "schedd/engine/state.hpp"

namespace nightjar {

// The names that history has yet to expand in `submission.batches`, each with the unfinished jobs that it means too.
[[nodiscard]] std::map<std::string, std::vector<JobId>> unexpanded_names(const State& state, UserId owner,
                                                                         const Submission& submission);
// The words of the dependency lists that history has yet to answer for in `submission.finished`.
[[nodiscard]] std::vector<std::string> unresolved_dependencies(const State& state, UserId owner,
                                                               const Submission& submission);

// Brings needs into their stored form. Throws InputError unless the policy admits them.
void check_needs(const State& state, const std::string& user, Needs& needs, std::vector<std::string>& warnings);

// Throws InputError, having changed nothing.
Submitted admit(State& state, const Identity& owner, Submission submission);

}  // namespace nightjar

#pragma once

#include <vector>

#include "schedd/engine/state.hpp"

namespace nightjar {

// Puts a policy in force, and files every job and booking again under it. It must admit all the jobs.
void install_policy(State& state, Policy policy, const std::vector<WindowState>& windows);

// Says what the policy does to present jobs, and installs it as the next version unless this is a dry run. Throws
// InputError, having changed nothing, if it would strand any job.
Notes change_policy(State& state, PolicyVersion version, Policy policy, bool dry_run);

}  // namespace nightjar

#pragma once

// Registered programs, which jobs ask for with --app. Functions throw InputError, having changed nothing.

#include "schedd/engine/state.hpp"

namespace nightjar {

[[nodiscard]] const Application& find_application(const State& state, const std::string& name,
                                                  const std::string& version);

// Fixes the job's version, and puts into its needs what decides where that may run.
void resolve_application(const State& state, JobSpec& spec);

[[nodiscard]] Application as_it_runs_on(Application application, const Host& host);

Notes manage_application(State& state, const Identity& actor, const ManageApplication& request);

}  // namespace nightjar

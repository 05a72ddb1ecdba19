#pragma once

#include <optional>

#include "schedd/engine/state.hpp"

namespace nightjar {

// qalter. A change either takes effect or is refused with InputError, having changed nothing.
void alter_job(State& state, const Caller& caller, const Alteration& request, std::optional<Blob> environment);

// Whatever a client sends, these stay as they were.
void keep_fixed_parts(JobSpec& spec, const JobSpec& old);
// Throws InputError if the job's running tasks rule the new request out.
void check_against_running(const State& state, const Caller& caller, const Job& job, const JobSpec& old,
                           const JobSpec& spec, bool new_environment, bool all_have_started);

}  // namespace nightjar

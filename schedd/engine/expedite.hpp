#pragma once

#include <string>

#include "schedd/engine/state.hpp"

namespace nightjar {

// Puts a job before all others, with the right to preempt any of them, and says whom its next task evicts. Holds,
// dependencies, windows and limits still apply. Throws InputError if there is no such job.
Notes expedite_job(State& state, const std::string& actor, JobId id, bool dry_run);

}  // namespace nightjar

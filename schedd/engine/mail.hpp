#pragma once

// When -m sends mail. An array sends one as its first task begins and one as the last ends, rather than one a task.

#include <string>

#include "schedd/engine/state.hpp"

namespace nightjar {

[[nodiscard]] std::uint8_t mail_events_of(const JobSpec& spec);

// Before the attempt is counted.
void mail_start(State& state, const Job& job, const LiveAttempt& attempt);
void mail_suspension(State& state, Job& job, const LiveAttempt& attempt);
void mail_outcome(State& state, Job& job, const Outcome& outcome, const std::string& host);
void mail_end(State& state, const Job& job, const JobSummary& result);

}  // namespace nightjar

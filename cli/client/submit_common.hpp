#pragma once

// What the commands that take submit options say alike.

#include <cstdint>
#include <string>
#include <string_view>

#include "cli/client/submitting.hpp"
#include "core/ids.hpp"
#include "core/submit_options.hpp"

namespace nightjar {

enum class Submitter : std::uint8_t { qsub, qrsh, qalter, sweep };

[[nodiscard]] std::string options_help(Submitter command);
void refuse_qrsh_options(const Draft& draft);
void announce(const Draft& draft, const Submitted& submitted);

// Both return the exit status.
int report_refusal(std::string_view reason);
int report_verification(const JobDetail& detail, bool quietly);

// For an immediate job. If it was not, says so and why.
[[nodiscard]] bool was_scheduled(Connection& connection, JobId job, std::string_view otherwise);

// Announces the job, waits if -now or -sync say so, and returns the exit status.
int follow_submission(Sent& sent, const Fd& interrupt);

}  // namespace nightjar

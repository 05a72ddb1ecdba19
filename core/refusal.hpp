#pragma once

// A refusal in words.

#include <string>

#include "core/requests.pb.h"

namespace nightjar {

[[nodiscard]] std::string describe(const Refusal& refusal);
// What would change it. Empty if only waiting will.
[[nodiscard]] std::string remedy(const Refusal& refusal);
// Completes "Job 7 ".
[[nodiscard]] std::string verdict_of(const JobDetail& job);

}  // namespace nightjar

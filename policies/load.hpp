#pragma once

// What a host measures of itself, and what thresholds make of that.

#include <optional>
#include <string>
#include <vector>

#include "policies/policy.hpp"

namespace nightjar {

// A number, a size such as 10G, or true or false.
[[nodiscard]] std::optional<double> parse_reading(const std::string& text);

// Nightjar's own under Grid Engine's names, and then the sensors', which may replace them.
[[nodiscard]] std::vector<Reading> readings_of(const HostFacts& facts, const HostLoad& load);

// The first that is reached, in words. A value that is missing counts as reached, so a dead sensor hides nothing.
[[nodiscard]] std::string alarm_of(const std::vector<Threshold>& thresholds, const std::vector<Reading>& readings);

}  // namespace nightjar

#pragma once

// Ranges in exact decimal arithmetic, spelled as their start and step were.

#include <optional>
#include <string>
#include <string_view>

#include "core/campaign.pb.h"

namespace nightjar {

// These two throw InputError.
[[nodiscard]] DecimalRange stepped_range(std::string_view start, std::string_view end, std::string_view step);
// With enough decimals for each of so many strata to hold a thousand values.
[[nodiscard]] DecimalRange sampled_range(std::string_view start, std::string_view end, std::uint32_t strata);

// Whether arithmetic on it cannot overflow.
[[nodiscard]] bool is_sound(const DecimalRange& range);
[[nodiscard]] std::string format_decimal(std::int64_t number, const DecimalRange& spelling);

}  // namespace nightjar

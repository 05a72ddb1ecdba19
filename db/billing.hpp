#pragma once

// The two steps of a commit that turn old attempts into rows of the ledger.

#include <string>

#include "core/units.hpp"

namespace nightjar {

// Every time zone is a whole number of these from UTC.
inline constexpr Duration ledger_grain = std::chrono::minutes(15);

// Each is given the names of its parameter and of the step before.
[[nodiscard]] std::string pruning_sql(const std::string& jobs);
[[nodiscard]] std::string ledger_sql(const std::string& pruned, const std::string& grain);

}  // namespace nightjar

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/changes.hpp"

namespace nightjar {

struct Statement {
  std::string sql;
  std::vector<std::string> parameters;
};

// One statement that makes all the changes, or none if the epoch has moved on. Its text depends only on which tables
// are touched, so a few prepared statements serve every commit.
[[nodiscard]] Statement commit_statement(const Changes& changes, std::uint64_t epoch);

// It goes first in the same transaction, since the other may write the rows that this one removes.
[[nodiscard]] Statement reopening_statement(const std::vector<Reopening>& reopened, std::uint64_t epoch);

}  // namespace nightjar

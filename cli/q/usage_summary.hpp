#pragma once

// qacct's filters, and its sums of usage.

#include <map>
#include <optional>
#include <string>

#include "cli/q/arguments.hpp"
#include "core/units.hpp"

namespace nightjar {

struct AccountingFilter {
  std::map<std::size_t, std::string> columns;  // By their place in the table; each with a pattern.
  Time begin;
  Time end = never;
  bool by_end_time = false;
  Needs requested;

  [[nodiscard]] bool take_option(Arguments& arguments);
  [[nodiscard]] bool admits(const JobRecord& job, const AttemptRecord& attempt) const;
};

// Returns the exit status.
int print_usage_summary(Connection& connection, const AccountingFilter& filter, bool json);

}  // namespace nightjar

#pragma once

#include "cli/client/connection.hpp"
#include "core/requests.pb.h"

namespace nightjar {

// As they were typed.
struct Period {
  std::optional<std::string> from;
  std::optional<std::string> to;
  std::optional<std::string> absent;
  std::vector<std::string> by;
};

enum class ReportForm : std::uint8_t { text, json, csv };

// They throw InputError.
[[nodiscard]] std::string report_on_job(Connection& connection, const JobSelector& selector, bool json);
[[nodiscard]] std::string report_on_period(Connection& connection, const Period& period, ReportForm form);

}  // namespace nightjar

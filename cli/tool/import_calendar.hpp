#pragma once

#include <string>
#include <vector>

namespace nightjar {

// A Grid Engine calendar as a window.
struct ImportedCalendar {
  std::vector<std::string> open;
  std::vector<std::string> holidays;
  bool suspends = false;
  std::vector<std::string> left_out;
};

// From its `week` and `year` settings.
[[nodiscard]] ImportedCalendar import_calendar(const std::string& week, const std::string& year);

}  // namespace nightjar

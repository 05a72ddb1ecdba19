#pragma once

// Tables as spreadsheets read and write them.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace nightjar {

struct CsvRow {
  std::vector<std::string> cells;
  std::size_t line = 0;  // Where it begins.
  std::string_view text;
};

// Visits each row that has anything in it, for as long as the visitor says so. Returns the line of a quote that is
// never closed, or else 0.
std::size_t read_csv(std::string_view text, char separator, const std::function<bool(CsvRow&)>& visit);

// What a spreadsheet would take for a formula gets an apostrophe before it.
void append_csv_cell(std::string& line, std::string_view cell);
[[nodiscard]] std::string csv_line(const std::vector<std::string>& cells);

}  // namespace nightjar

#include "cli/campaign/text_table.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace nightjar {

std::string in_columns(const std::vector<TextRow>& rows, std::size_t left_aligned) {
  const auto width_of = [](const std::string& text) {
    return static_cast<std::size_t>(
        std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0U) != 0x80; }));
  };
  std::vector<std::size_t> widths;
  for (const TextRow& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t at = 0; at < row.size(); ++at) widths[at] = std::max(widths[at], width_of(row[at]));
  }
  std::string text;
  for (const TextRow& row : rows) {
    std::string line;
    for (std::size_t at = 0; at < row.size(); ++at) {
      const std::string padding(widths[at] - width_of(row[at]), ' ');
      line += at < left_aligned ? printable(row[at]) + padding + "  " : padding + printable(row[at]) + "  ";
    }
    append(text, "{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
  return text;
}

}  // namespace nightjar

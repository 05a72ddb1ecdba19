#include "cli/campaign/csv.hpp"

#include <csv.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "core/limits.hpp"
#include "core/text.hpp"

namespace nightjar {
namespace {

struct RowSoFar {
  CsvRow row;
  bool is_whole = false;
};

void take_cell(void* bytes, std::size_t size, void* state) {
  auto& cells = static_cast<RowSoFar*>(state)->row.cells;
  // Spreadsheets pad rows to thousands of columns. Any that has more than a sweep can use is refused anyway.
  if (cells.size() <= 2 * limits::variables) cells.emplace_back(size == 0 ? "" : static_cast<const char*>(bytes), size);
}

void end_row(int /*ending*/, void* state) { static_cast<RowSoFar*>(state)->is_whole = true; }

// In any spelling, such as Fortran's -1.0D-03.
bool is_signed_number(std::string_view text) {
  for (std::size_t at = 1; at < text.size(); ++at) {
    const bool follows_exponent = std::string_view("eEdD").contains(text[at - 1]);
    const std::string_view allowed = follows_exponent ? "0123456789+-" : at == 1 ? "0123456789." : "0123456789.,eEdD";
    if (!allowed.contains(text[at]))
      return (text[0] == '-' || text[0] == '+') && parse_number<double>(text.substr(1)).has_value();
  }
  return text[0] == '-' || text[0] == '+';
}

}  // namespace

std::size_t read_csv(std::string_view text, char separator, const std::function<bool(CsvRow&)>& visit) {
  csv_parser parser{};
  csv_init(&parser, 0);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> guard(&parser, csv_free);
  csv_set_delim(&parser, static_cast<unsigned char>(separator));
  csv_set_term_func(&parser, [](unsigned char letter) { return letter == '\n' ? 1 : 0; });
  csv_set_blk_size(&parser, limits::piece_bytes);
  RowSoFar reading;
  std::size_t start = 0;
  for (std::size_t line = 1, at = 0; at < text.size(); ++line) {
    const std::string_view piece = text.substr(at, text.find('\n', at) - at);
    if (reading.row.line == 0 && !trim(piece).empty()) reading.row.line = line, start = at;
    at += piece.size() + 1;
    if (reading.row.line == 0) continue;
    csv_parse(&parser, piece.data(), piece.size(), take_cell, end_row, &reading);
    csv_parse(&parser, "\n", 1, take_cell, end_row, &reading);
    if (!std::exchange(reading.is_whole, false)) continue;
    reading.row.text = text.substr(start, at - 1 - start);
    if (!std::ranges::all_of(reading.row.cells, &std::string::empty) && !visit(reading.row)) return 0;
    reading.row.cells.clear();
    reading.row.line = 0;
  }
  return reading.row.line;
}

void append_csv_cell(std::string& line, std::string_view cell) {
  const bool is_formula =
      cell.size() > 1 && cell.substr(0, 1).find_first_of("=+-@\t\r") == 0 && !is_signed_number(cell);
  const auto is_special = [](char letter) {
    return letter == ',' || letter == '"' || letter == '\n' || letter == '\r' || letter == ';' || letter == '\t';
  };
  if (!is_formula && std::ranges::none_of(cell, is_special) && trim(cell).size() == cell.size())
    return void(line += cell);
  const std::string text = (is_formula ? "'" : "") + std::string(cell);
  const std::size_t start = line.size();
  line.resize(start + csv_write(nullptr, 0, text.data(), text.size()));
  csv_write(&line[start], line.size() - start, text.data(), text.size());
}

std::string csv_line(const std::vector<std::string>& cells) {
  std::string line;
  for (const std::string& cell : cells) append_csv_cell(line, cell), line += ',';
  line.back() = '\n';
  return line;
}

}  // namespace nightjar

#include "core/units.hpp"

#include <array>
#include <cmath>
#include <ctime>
#include <map>
#include <tuple>

#include "core/text.hpp"

namespace nightjar {
namespace {

constexpr double longest_seconds = 100 * 366 * 86400.0;
constexpr double most_bytes = 4e18;

// Takes the unsigned decimal from the front of `text`.
std::optional<double> take_decimal(std::string_view& text) {
  const auto digits = text.substr(0, text.find_first_not_of("0123456789."));
  text = trim(text.substr(digits.size()));
  return parse_number<double>(digits);
}

std::optional<double> clock_seconds(std::string_view text) {
  const auto parts = split(text, ':');
  if (parts.size() != 3 || text == "::") return std::nullopt;  // "10:00" could be hours or minutes.
  double total = 0;
  for (auto part : parts) {
    const auto value = part.empty() ? 0.0 : take_decimal(part);
    if (!value || !part.empty()) return std::nullopt;
    total = total * 60 + *value;
  }
  return total;
}

std::optional<double> unit_seconds(std::string_view text) {
  static const std::map<std::string, double> units{{"ms", 0.001}, {"s", 1},     {"sec", 1},   {"m", 60},    {"min", 60},
                                                   {"h", 3600},   {"hr", 3600}, {"d", 86400}, {"w", 604800}};
  double total = 0;
  bool first = true;
  do {
    const auto value = take_decimal(text);
    if (!value) return std::nullopt;
    if (first && text.empty()) return value;
    const auto word = text.substr(0, text.find_first_of("0123456789"));
    const auto unit = units.find(lower_case(trim(word)));
    if (unit == units.end()) return std::nullopt;
    total += *value * unit->second;
    text.remove_prefix(word.size());
    first = false;
  } while (!text.empty());
  return total;
}

std::tm local_fields(Time time) {
  const std::time_t whole = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  std::tm fields{};
  localtime_r(&whole, &fields);
  return fields;
}

std::optional<Time> read_local_time(const std::string& text, const char* pattern) {
  std::tm fields{};
  const char* const end = strptime(text.c_str(), pattern, &fields);
  if (end == nullptr || *end != '\0') return std::nullopt;
  fields.tm_isdst = -1;
  const int day = fields.tm_mday;
  const std::time_t whole = std::mktime(&fields);
  if (fields.tm_mday != day) return std::nullopt;  // mktime would turn 30 February into March.
  return Time{std::chrono::seconds{whole}};
}

}  // namespace

std::optional<Duration> parse_duration(std::string_view text) {
  const auto total = !text.contains(':') ? unit_seconds(text) : clock_seconds(text);
  if (!total || *total > longest_seconds) return std::nullopt;
  return Duration{std::llround(*total * 1e6)};
}

std::optional<Bytes> parse_bytes(std::string_view text) {
  auto value = take_decimal(text);
  if (!value) return std::nullopt;
  const std::string unit = lower_case(text);
  if (!unit.empty() && unit != "b") {
    const auto power = std::string_view("kmgtp").find(unit[0]);
    const auto rest = unit.substr(1);
    if (power == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "ib")) return std::nullopt;
    *value *= std::pow(rest.empty() && text == unit ? 1000.0 : 1024.0, static_cast<double>(power + 1));
  }
  if (*value > most_bytes) return std::nullopt;
  return std::llround(*value);
}

std::optional<bool> parse_yes_no(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "y" || word == "yes" || word == "true") return true;
  if (word == "n" || word == "no" || word == "false") return false;
  return std::nullopt;
}

std::optional<Time> parse_date_time(std::string_view text, Time now) {
  if (text.contains('-')) {
    for (const char* pattern : {"%Y-%m-%d", "%Y-%m-%dT%R", "%Y-%m-%dT%T", "%Y-%m-%d %R", "%Y-%m-%d %T"}) {
      if (const auto time = read_local_time(std::string(text), pattern)) return time;
    }
    return std::nullopt;
  }
  const auto parts = split(text, '.');
  const auto digits = parts[0];
  const auto second = parts.size() == 2 ? parts[1] : "00";
  if (parts.size() > 2 || !is_digits(digits) || second.size() != 2) return std::nullopt;
  if (digits.size() != 8 && digits.size() != 10 && digits.size() != 12) return std::nullopt;
  const std::string full = format_local_time(now, "%Y").substr(0, 12 - digits.size()).append(digits);
  // Separators keep strptime from reading a month of "13" as 1 and moving on.
  return read_local_time(formatted("{}-{}-{} {}:{}:{}", full.substr(0, 4), full.substr(4, 2), full.substr(6, 2),
                                   full.substr(8, 2), full.substr(10, 2), second),
                         "%Y-%m-%d %T");
}

std::string format_duration(Duration duration) {
  if (seconds(duration) < 10) return formatted("{:g}s", std::round(seconds(duration) * 100) / 100);
  const auto total = std::llround(seconds(duration));
  const auto two_units = [total](long long large, char large_name, long long small, char small_name) {
    const auto rest = total % large / small;
    return formatted("{}{}", total / large, large_name) + (rest != 0 ? formatted("{}{}", rest, small_name) : "");
  };
  if (total >= 86400) return two_units(86400, 'd', 3600, 'h');
  if (total >= 3600) return two_units(3600, 'h', 60, 'm');
  return total >= 60 ? two_units(60, 'm', 1, 's') : formatted("{}s", total);
}

std::string format_bytes(Bytes bytes) {
  if (bytes < 1024) return counted(static_cast<std::size_t>(bytes), "byte");
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto value = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; value >= 1024; ++unit) value /= 1024;
  return formatted("{:g} {}", std::round(value * 10) / 10, units.at(unit));
}

std::string format_local_time(Time time, const char* pattern) {
  const std::tm fields = local_fields(time);
  std::array<char, 64> buffer{};
  return {buffer.data(), std::strftime(buffer.data(), buffer.size(), pattern, &fields)};
}

}  // namespace nightjar

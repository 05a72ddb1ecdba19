#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace nightjar {

using Duration = std::chrono::microseconds;
using Time = std::chrono::sys_time<Duration>;
using Bytes = std::int64_t;

inline constexpr Time never = Time::max();

[[nodiscard]] constexpr Time time_of(std::int64_t microseconds) { return Time{Duration{microseconds}}; }
[[nodiscard]] constexpr std::int64_t micros(Time time) { return time.time_since_epoch().count(); }
[[nodiscard]] constexpr double seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

// Seconds ("90"), H:M:S with optional parts ("1::"), or numbers with units ("90m", "1h30m", "7d").
[[nodiscard]] std::optional<Duration> parse_duration(std::string_view text);
// As in Grid Engine, k m g t count in 1000s and K M G T in 1024s. "2GB" and "2GiB" both mean "2G".
[[nodiscard]] std::optional<Bytes> parse_bytes(std::string_view text);
[[nodiscard]] std::optional<bool> parse_yes_no(std::string_view text);
// [[CC]YY]MMDDhhmm[.SS] or YYYY-MM-DD[Thh:mm[:ss]], in local time. `now` supplies a missing year.
[[nodiscard]] std::optional<Time> parse_date_time(std::string_view text, Time now);

[[nodiscard]] std::string format_duration(Duration duration);
[[nodiscard]] std::string format_bytes(Bytes bytes);
[[nodiscard]] std::string format_local_time(Time time, const char* pattern = "%Y-%m-%d %H:%M:%S");

}  // namespace nightjar

#include "policies/load.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"

namespace nightjar {

std::optional<double> parse_reading(const std::string& text) {
  if (const auto number = parse_number<double>(text)) return std::isfinite(*number) ? number : std::nullopt;
  if (const auto bytes = parse_bytes(text)) return static_cast<double>(*bytes);
  if (const auto answer = parse_yes_no(text)) return *answer ? 1 : 0;
  return std::nullopt;
}

std::vector<Reading> readings_of(const HostFacts& facts, const HostLoad& load) {
  std::vector<Reading> readings;
  const auto add = [&](const std::string& name, std::string value) {
    const auto earlier = std::ranges::find(readings, name, &Reading::name);
    Reading& reading = earlier != readings.end() ? *earlier : readings.emplace_back();
    reading.set_name(name);
    reading.set_value(std::move(value));
  };
  const auto size = [](std::uint64_t bytes) { return formatted("{:.3f}G", static_cast<double>(bytes) / (1 << 30)); };
  add("load_avg", formatted("{:.6f}", load.load_average()));
  add("np_load_avg", formatted("{:.6f}", load.load_average() / std::max(1U, facts.processors())));
  add("mem_used", size(load.memory_used_bytes()));
  add("mem_free", size(facts.memory_bytes() - std::min(facts.memory_bytes(), load.memory_used_bytes())));
  add("swap_used", size(load.swap_used_bytes()));
  add("swap_free", size(load.swap_bytes() - std::min(load.swap_bytes(), load.swap_used_bytes())));
  add("scratch_free", size(load.scratch_free_bytes()));
  for (const Reading& sensed : load.readings()) add(sensed.name(), sensed.value());
  return readings;
}

std::string alarm_of(const std::vector<Threshold>& thresholds, const std::vector<Reading>& readings) {
  for (const auto& [name, bound, is_floor] : thresholds) {
    const auto reading = std::ranges::find(readings, name, &Reading::name);
    if (reading == readings.end()) return formatted("it reports no value for {}", name);
    const auto value = parse_reading(reading->value());
    if (!value) return formatted("its {} is {}, which is no number", name, cited(reading->value()));
    if (is_floor ? *value > bound : *value < bound) continue;
    const bool is_size = !parse_number<double>(reading->value()) && parse_bytes(reading->value());
    return formatted("its {} is {}, and must be {} {}", name, reading->value(), is_floor ? "above" : "below",
                     is_size ? format_bytes(static_cast<Bytes>(bound)) : formatted("{:g}", bound));
  }
  return "";
}

}  // namespace nightjar

#include "execd/shepherd/memory_meter.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace nightjar {
namespace {

using namespace std::chrono_literals;

// Counts a page that several processes share once. It is far dearer to read than the plain resident size.
Bytes proportional_bytes(const std::vector<ProcessInfo>& processes) {
  Bytes total = 0;
  for (const ProcessInfo& process : processes) {
    const auto words = split_words(process_field(process.pid, "smaps_rollup", "Pss:").value_or(""));
    const auto kibibytes = words.empty() ? std::nullopt : parse_number<Bytes>(words[0]);
    if (kibibytes) {
      total += *kibibytes * 1024;
    } else if (const auto now = inspect_process(process.pid)) {
      total += now->resident_bytes;
    }
  }
  return total;
}

}  // namespace

MemoryMeter::MemoryMeter(Bytes resident_limit, bool kernel_enforces_it)
    : limit_(resident_limit), enforces_(resident_limit > 0 && !kernel_enforces_it), next_(interval({})) {}

Duration MemoryMeter::leisurely_interval(Duration elapsed) { return std::clamp<Duration>(elapsed / 2, 2s, 30s); }

Duration MemoryMeter::interval(Duration elapsed) const {
  return limit_ > 0 ? std::clamp<Duration>(elapsed / 20, 100ms, 500ms) : leisurely_interval(elapsed);
}

std::optional<Bytes> MemoryMeter::sample(const std::vector<ProcessInfo>& processes, Duration elapsed, Usage& usage) {
  Bytes resident = 0;
  Bytes address_space = 0;
  for (const ProcessInfo& process : processes) {
    resident += process.resident_bytes;
    address_space += process.virtual_bytes;
  }
  // The plain sum can only overstate, so it is refined just where it would set a new peak.
  const bool matters = static_cast<std::uint64_t>(resident) > usage.max_resident_bytes();
  if (processes.size() > 1 && matters) resident = proportional_bytes(processes);

  usage.set_max_resident_bytes(std::max(usage.max_resident_bytes(), static_cast<std::uint64_t>(resident)));
  usage.set_max_virtual_bytes(std::max(usage.max_virtual_bytes(), static_cast<std::uint64_t>(address_space)));
  usage.set_resident_byte_seconds(usage.resident_byte_seconds() +
                                  static_cast<double>(resident) * seconds(elapsed - last_));
  last_ = elapsed;
  next_ = elapsed + interval(elapsed);
  resident_ = resident;
  return enforces_ && resident > limit_ ? std::optional(resident) : std::nullopt;
}

}  // namespace nightjar

#include "core/advice.hpp"

#include <cmath>

#include "core/resources.hpp"
#include "core/text.hpp"

namespace nightjar {
namespace {

using namespace std::chrono_literals;

constexpr Bytes mebibyte = 1 << 20;

std::string memory_word(Bytes bytes) {
  constexpr Bytes grain = 64;
  const Bytes mebibytes = (bytes / mebibyte / grain + 1) * grain;
  return mebibytes < 4096 ? formatted("{}M", mebibytes) : formatted("{}G", (mebibytes + 1023) / 1024);
}

std::string time_word(Duration span) {
  const auto minutes = std::chrono::ceil<std::chrono::minutes>(span).count();
  return formatted("{}:{:02}:00", minutes / 60, minutes % 60);
}

void advise_on_memory(const Demand& demand, const PeakUse& peak, std::vector<std::string>& advice) {
  const auto used = static_cast<Bytes>(peak.resident_bytes_per_slot());
  // Address space says little about resident memory, so a limit on it is never lowered on that evidence.
  const char* const name = demand.resident_limit > 0 ? "h_rss" : "mem_free";
  const Bytes enough = used + used / 4;
  if (peak.over_memory() && demand.resident_limit == 0) {
    advice.push_back(formatted("-l mem_free={} or more, since it passed a donor's cap", memory_word(enough)));
  } else if (peak.over_memory()) {
    advice.push_back(formatted("-l h_rss={}, since it was killed at its limit",
                               memory_word(for_slots(demand.resident_limit, 2) - 1)));
  } else if (used > demand.memory && (demand.memory > 0 || used > 1024 * mebibyte)) {
    advice.push_back(formatted("-l {}={}, since it used more than it booked", name, memory_word(enough)));
  } else if (demand.memory > 2 * enough + 128 * mebibyte) {
    advice.push_back(formatted("-l {}={}{}, since a smaller request starts sooner", name, memory_word(enough),
                               demand.address_space_limit == demand.memory ? " in place of h_vmem" : ""));
  }
}

}  // namespace

std::vector<std::string> better_request(const Needs& needs, const PeakUse& peak) {
  Demand demand = demand_of(needs);
  if (demand.runtime) *demand.runtime /= std::max(1U, needs.chunk());
  const Duration ran{peak.wallclock_us()};
  std::vector<std::string> advice;
  if (peak.tasks() == 0) return advice;
  // A task that was cut short might have gone on to need more of anything.
  if (peak.over_memory() || !peak.over_time()) advise_on_memory(demand, peak, advice);
  if (peak.over_time()) {
    advice.push_back(formatted("-l h_rt={}, since it was killed at its limit", time_word(2 * ran)));
  }
  if (peak.over_memory() || peak.over_time()) return advice;

  const Duration enough = std::max<Duration>(ran * 3 / 2, 5min);
  if (demand.runtime ? *demand.runtime > 2 * enough : ran > 1min) {
    advice.push_back(formatted("-l h_rt={}, since a short limit lets it pass larger jobs", time_word(enough)));
  }
  const auto busy = static_cast<std::uint32_t>(std::max(1.0, std::ceil(peak.busy_slots() - 0.25)));
  if (ran > 10s && (busy > demand.max_slots || 2 * busy <= demand.min_slots)) {
    advice.push_back(formatted("-pe {} {}, since it kept {:.1f} cores busy",
                               needs.parallel_environment().empty() ? "smp" : needs.parallel_environment(), busy,
                               peak.busy_slots()));
  }
  return advice;
}

}  // namespace nightjar

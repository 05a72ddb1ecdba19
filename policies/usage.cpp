#include "policies/usage.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace nightjar {

double SlotMeter::read(Time now, std::optional<Duration> half_life) const {
  const double elapsed = std::max(0.0, seconds(now - as_of));
  if (!half_life) return slot_seconds + static_cast<double>(slots) * elapsed;
  const double mean_life = seconds(*half_life) / std::numbers::ln2;
  const double decayed = -std::expm1(-elapsed / mean_life);
  return slot_seconds * (1 - decayed) + static_cast<double>(slots) * mean_life * decayed;
}

void SlotMeter::change(std::int64_t more_slots, Time now, std::optional<Duration> half_life) {
  slot_seconds = read(now, half_life);
  as_of = std::max(as_of, now);
  slots += more_slots;
}

}  // namespace nightjar

#pragma once

#include <cstdint>
#include <optional>

#include "core/units.hpp"

namespace nightjar {

// Slot-seconds, counted as they are used, and decaying if there is a half-life.
struct SlotMeter {
  double slot_seconds = 0;
  Time as_of;
  std::int64_t slots = 0;

  [[nodiscard]] double read(Time now, std::optional<Duration> half_life = {}) const;
  void change(std::int64_t more_slots, Time now, std::optional<Duration> half_life = {});
};

}  // namespace nightjar

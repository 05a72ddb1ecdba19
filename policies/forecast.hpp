#pragma once

#include <span>

#include "core/units.hpp"

namespace nightjar {

// When a donor's present spell of availability will end, by whichever of several simple predictors has been least
// wrong about its earlier ones. `changes` has the starts and ends in turn, in microseconds, and finishes with a start.
// With no history to go by, it returns that start.
[[nodiscard]] Time predict_end_of_spell(std::span<const std::int64_t> changes);

// A spell that has outlived its prediction is taken to be half over.
[[nodiscard]] inline Duration time_left_in_spell(Time start, Time predicted_end, Time now) {
  return now < predicted_end ? predicted_end - now : now - start;
}

}  // namespace nightjar

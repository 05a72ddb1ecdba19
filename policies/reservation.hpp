#pragma once

// Room kept for the first job that has to wait, so that smaller ones cannot starve it (EASY backfill).

#include <optional>
#include <vector>

#include "core/units.hpp"
#include "policies/amounts.hpp"

namespace nightjar {

struct Release {
  Time at;  // `never` for a task without a run-time limit.
  Time started;
  Amounts amounts;
};

struct Reservation {
  Time start;     // When the waiting job will fit at the latest; `never` if that hangs on unlimited tasks.
  Amounts spare;  // What will be left beside it then.
};

// Nothing if the appetite would not fit even after every release.
[[nodiscard]] std::optional<Reservation> reserve(const Appetite& appetite, const Amounts& free,
                                                 std::vector<Release> releases);

}  // namespace nightjar

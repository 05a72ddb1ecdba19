#pragma once

// Room kept for the first job that has to wait, so that smaller ones cannot starve it (EASY backfill).

#include <optional>
#include <vector>

#include "policies/matching.hpp"

namespace nightjar {

struct Release {
  Time at;  // `never` for a task without a run-time limit.
  Time started;
  Amounts amounts;
};

struct Reservation {
  Time start;     // When the waiting job will fit at the latest; `never` if that hangs on unlimited tasks.
  Amounts spare;  // What will be left beside it then.

  // Whether a task that starts now is sure to be gone in time.
  [[nodiscard]] bool is_cleared_by(const Demand& demand, Time now) const {
    return demand.runtime && now + *demand.runtime <= start;
  }
};

// Nothing if the demand would not fit even after every release.
[[nodiscard]] std::optional<Reservation> reserve(const Demand& demand, Amounts free, std::vector<Release> releases);

}  // namespace nightjar

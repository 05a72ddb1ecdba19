#pragma once

// Runs arrays on made-up desktops, through the real engine and the donors' own rules, in virtual time.
// docs/desktop-grid.md describes the model.

#include "policies/policy.hpp"

namespace nightjar {

struct DesktopScenario {
  std::uint32_t donors = 148;
  std::uint32_t tasks = 100'000;
  std::uint32_t arrays = 1;
  Duration task_time = std::chrono::minutes(10);
  std::uint64_t seed = 1;
};

struct DesktopResult {
  std::size_t tasks = 0;  // That have an accepted result.
  double makespan_s = 0;
  double speed_up = 0;           // Over one machine of speed 1.
  double use_of_offered = 0;     // Accepted work, over the cycles that the donors offered.
  double use_of_unattended = 0;  // Over all that they had while switched on with their owners away.
  std::size_t evictions = 0;
  std::size_t lost = 0;
  std::size_t copies = 0;
};

// The desktops are in every group that has `donor:`. Throws InputError if no queue would use them.
[[nodiscard]] DesktopResult simulate_desktops(const DesktopScenario& scenario, Policy policy);

}  // namespace nightjar

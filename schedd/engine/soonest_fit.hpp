#pragma once

// When and where a waiting task will fit, if nothing else starts.

#include <map>
#include <optional>

#include "schedd/engine/want.hpp"

namespace nightjar {

struct HostReservation {
  Time start;
  std::map<const Host*, Amounts> spare_on;  // What will be left beside it then, on each of its hosts.
  Amounts spare_in_pool;
  bool is_overdue = false;

  // Whether a task that starts now will be gone in time.
  [[nodiscard]] bool is_cleared_by(const Want& want, Time now) const {
    return want.runtime && now + *want.runtime <= start && !(want.runtime_is_a_guess && (is_overdue || start == never));
  }
};

// When an attempt is to be taken as ending.
using EndOf = Time (*)(const State&, const Attempt&);

[[nodiscard]] std::optional<HostReservation> soonest_fit(const State& state, const Want& want, EndOf end_of,
                                                         const HeldUnderLimits& held = {});

}  // namespace nightjar

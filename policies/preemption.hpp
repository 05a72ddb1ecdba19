#pragma once

// Whom to evict so that a task fits.

#include <optional>
#include <vector>

#include "core/ids.hpp"
#include "policies/policy.hpp"

namespace nightjar {

struct Victim {
  struct Way {
    Eviction how;
    Amounts frees;
  };

  AttemptKey attempt;
  std::uint32_t slots;
  Duration has_run;
  Way usual;
  std::optional<Way> stronger;  // Requeueing one that would be suspended, for what suspension does not free.
};

struct EvictionPlan {
  std::vector<std::pair<AttemptKey, Eviction>> evictions;
  double lost_work = 0;
};

// The room that there would be with every victim evicted in the strongest way that it allows.
[[nodiscard]] Amounts room_at_most(Amounts room, const std::vector<Victim>& victims);
// A set of which none can be spared, chosen to lose little work. Nothing if even evicting them all would not do.
[[nodiscard]] std::optional<EvictionPlan> choose_victims(const Appetite& appetite, const Amounts& room,
                                                         const std::vector<Victim>& victims);

// What is done in place of `wanted` to a task that may or may not be rerun.
[[nodiscard]] constexpr Eviction permitted(Eviction wanted, bool rerunnable) {
  return !rerunnable && (wanted == Eviction::requeue || wanted == Eviction::checkpoint) ? Eviction::suspend : wanted;
}

}  // namespace nightjar

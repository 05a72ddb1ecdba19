#pragma once

// One task's wish to run, and the questions about it that a pass and an explanation share.

#include <optional>
#include <vector>

#include "policies/reservation.hpp"
#include "schedd/engine/state.hpp"

namespace nightjar {

struct Want {
  const Job* job = nullptr;
  QueueIndex queue = 0;
  Access access = Access::own;
  bool expedited = false;
  const Attempt* suspended = nullptr;  // If it is to resume, which it can only do where it is.
  Appetite appetite;
  std::optional<Duration> runtime;
  bool runtime_is_a_guess = false;
};

[[nodiscard]] Want want_to_start(const State& state, const Job& job, QueueIndex queue, Access access);
[[nodiscard]] Want want_to_resume(const State& state, const Attempt& attempt, Access access);

// Whether it could run there if there were room.
[[nodiscard]] bool may_use(const State& state, const Want& want, const Host& host);
// When the queue may next start a task on a host from which its tasks kept being evicted.
[[nodiscard]] Time calm_until(const Want& want, const Host& host);

// Whether the task may preempt the attempt, as against merely taking its turn.
[[nodiscard]] bool outranks(const State& state, const Want& want, const Attempt& victim);
// The attempts that hold something which a task on this host might need.
[[nodiscard]] std::vector<const Attempt*> competitors(const State& state, const Want& want, const Host& host);

using HeldUnderLimits = std::map<LimitLedger::Counter, Amounts>;
// With what is kept for others taken off.
[[nodiscard]] std::vector<LimitLedger::Headroom> headroom_for(const State& state, const Want& want, const Host& host,
                                                              const HeldUnderLimits& held = {});

struct HostReservation {
  const Host* host;
  Reservation reservation;
  bool is_overdue;

  // Whether a task that starts now will be gone in time.
  [[nodiscard]] bool is_cleared_by(const Want& want, Time now) const {
    return want.runtime && now + *want.runtime <= reservation.start &&
           !(want.runtime_is_a_guess && (is_overdue || reservation.start == never));
  }
};
// Where it will fit soonest if nothing else starts. `end_of` says when an attempt is to be taken as ending.
[[nodiscard]] std::optional<HostReservation> soonest_fit(const State& state, const Want& want,
                                                         Time (*end_of)(const State&, const Attempt&),
                                                         const HeldUnderLimits& held = {});

}  // namespace nightjar

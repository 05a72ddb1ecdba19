#pragma once

// One task's wish to run, and the questions about it that a pass and an explanation share.

#include <optional>
#include <vector>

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
  bool spans_hosts = false;  // Then it is met piece by piece.

  [[nodiscard]] std::optional<Duration> runtime_limit() const { return runtime_is_a_guess ? std::nullopt : runtime; }
};

[[nodiscard]] Want want_to_start(const State& state, const Job& job, QueueIndex queue, Access access);
[[nodiscard]] Want want_to_resume(const State& state, const Attempt& attempt, Access access);

// What one host may give to a want that spans several. What a task needs only once goes with the first piece.
[[nodiscard]] Want piece_of(const State& state, const Want& want, const Host& host, bool is_first);
// The least of the want that must fit under the limit.
[[nodiscard]] const Appetite& appetite_under(const State& state, const Want& want, const LimitLedger::Headroom& limit);

// What keeps it from a host that suits it, room apart.
[[nodiscard]] std::optional<Refusal::Rule> obstacle_on(const State& state, const Want& want, const Host& host);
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

}  // namespace nightjar

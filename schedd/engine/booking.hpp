#pragma once

// What an attempt holds, and the one place where that is added to or taken from every count.

#include "schedd/engine/state.hpp"

namespace nightjar {

// With `sign` 1 or -1. Anything that changes what an attempt holds goes between a release and a new booking.
void book(State& state, Attempt& attempt, int sign);

// What it holds on a host now, with its part of what is counted for the whole cluster.
[[nodiscard]] Amounts held_on(const State& state, const Attempt& attempt, const Host& host);
[[nodiscard]] Amounts given_up_by_share(const State& state, const Attempt& attempt, int index);
// When its limit, or else its order's guess, would end it if it ran on without a break.
[[nodiscard]] Time planned_end(const State& state, const Attempt& attempt);

// Notes its project, and what it is to hold of the site's own resources.
void note_billing(const State& state, const Job& job, LiveAttempt& attempt);

}  // namespace nightjar

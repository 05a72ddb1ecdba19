#pragma once

// A host that is out of reach freezes its rerunnable tasks when its lease runs out. Only after that may they run again
// elsewhere. Whoever drives the engine measures the silence, on a clock that is never set.

#include <optional>

#include "schedd/engine/state.hpp"

namespace nightjar {

// What hosts are granted, from the moment that they ask. Zero for a lone host.
[[nodiscard]] Duration lease_on_offer(const State& state);
// `held` is what the host says that it holds, if it knows. The grant may leave only once this is committed.
void note_lease(State& state, Host& host, Duration granted, std::optional<Duration> held);
// The silence after which its lease has surely run out. Nothing unless it is known to hold one.
[[nodiscard]] std::optional<Duration> silence_to_outlast_lease(const Host& host);

void outlast_lease(State& state, Host& host);
// The host has been removed or replaced, and will never report on them.
void abandon_attempts(State& state, Host& host);
void settle_abandoned_attempts(State& state);

}  // namespace nightjar

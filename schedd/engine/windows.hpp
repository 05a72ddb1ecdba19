#pragma once

// What windows do to queues.

#include <optional>
#include <string>

#include "schedd/engine/state.hpp"

namespace nightjar {

void advance_windows(State& state);
// Throws InputError if there is no such window.
void set_override(State& state, const std::string& actor, const std::string& name, std::optional<bool> open,
                  std::optional<Duration> span);
// Applies `at_close` in each queue whose window has been closed for its grace. It goes by how things stand, not by
// transitions, so one that was missed needs no catching up.
void enforce_closings(State& state);
// Hosts are told of the next closing, so that they can enforce it when the scheduler is out of reach.
void announce_closings(State& state);
void add_closing(const State& state, const Attempt& attempt, LiveAttempt& order);
[[nodiscard]] Time next_window_event(const State& state);

// Whether its window lets a new task of this run time start.
[[nodiscard]] bool window_lets_start(const State& state, QueueIndex queue, std::optional<Duration> runtime);
[[nodiscard]] bool window_lets_resume(const State& state, QueueIndex queue);
// The first time from then on at which it would.
[[nodiscard]] Time next_chance(const State& state, QueueIndex queue, std::optional<Duration> runtime, Time from);
// Given that it does not let the task start.
[[nodiscard]] Refusal window_refusal(const State& state, QueueIndex queue, std::optional<Duration> runtime);

}  // namespace nightjar

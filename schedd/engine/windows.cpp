#include "schedd/engine/windows.hpp"

#include <algorithm>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "policies/preemption.hpp"
#include "schedd/engine/attempts.hpp"

namespace nightjar {
namespace {

void store(State& state, const WindowClock& window) {
  state.effects.changes.windows[window.state().name()] = window.state();
  state.pass_due = true;
}

// When the queue's tasks must give way, if its window is closed.
Time closing_time(const State& state, const Queue& queue) {
  if (!queue.window || queue.at_close == Eviction::finish) return never;
  const WindowClock& window = state.windows[*queue.window];
  return window.is_open() ? never : window.since() + queue.grace;
}

bool fits(const Queue& queue, const WindowClock& window, std::optional<Duration> runtime, Time now) {
  return window.is_open() &&
         (!runtime || !queue.closing_loses_work() || now + *runtime - queue.grace <= window.next_flip());
}

}  // namespace

void advance_windows(State& state) {
  for (WindowClock& window : state.windows) {
    if (window.next_step() > state.now) continue;
    window.advance(state.now);
    store(state, window);
  }
}

void set_override(State& state, const std::string& actor, const std::string& name, std::optional<bool> open,
                  std::optional<Duration> span) {
  std::vector<std::string> names;
  for (WindowClock& window : state.windows) {
    names.push_back(window.state().name());
    if (names.back() != name) continue;
    window.override_with(open, span, state.now);
    store(state, window);
    state.log_event(!open ? "window auto" : *open ? "window open" : "window close", actor, {}, name);
    return;
  }
  throw InputError(formatted("the policy has no window {}{}", cited(name), suggestion(name, names)));
}

void enforce_closings(State& state) {
  for (QueueIndex index = 0; index < state.queues.size(); ++index) {
    const Queue& queue = state.policy->queues[index];
    const bool is_due = closing_time(state, queue) <= state.now;
    if (std::exchange(state.queues[index].closing_is_done, is_due) || !is_due) continue;
    const std::string reason = formatted("because the window {} closed", state.policy->windows[*queue.window].name);
    for (auto& [key, attempt] : state.attempts) {
      if (attempt.queue != index || attempt.live.has_stop()) continue;
      evict(state, attempt, permitted(queue.at_close, attempt.live.rerunnable()), reason);
    }
  }
}

Time next_window_event(const State& state) {
  Time next = never;
  for (const WindowClock& window : state.windows) next = std::min(next, window.next_step());
  for (QueueIndex index = 0; index < state.queues.size(); ++index) {
    if (!state.queues[index].closing_is_done) next = std::min(next, closing_time(state, state.policy->queues[index]));
  }
  return next;
}

bool window_lets_start(const State& state, QueueIndex queue, std::optional<Duration> runtime) {
  const Queue& rules = state.policy->queues[queue];
  return !rules.window || fits(rules, state.windows[*rules.window], runtime, state.now);
}

bool window_lets_resume(const State& state, QueueIndex queue) {
  return closing_time(state, state.policy->queues[queue]) > state.now;
}

Time next_chance(const State& state, QueueIndex queue, std::optional<Duration> runtime, Time from) {
  constexpr int most_flips = 200;
  const Queue& rules = state.policy->queues[queue];
  if (!rules.window) return from;
  WindowClock future = state.windows[*rules.window];
  for (int flips = 0; flips < most_flips && from != never; ++flips, from = future.next_flip()) {
    future.advance(from);
    if (fits(rules, future, runtime, from)) return from;
  }
  return never;
}

Refusal window_refusal(const State& state, QueueIndex queue, std::optional<Duration> runtime) {
  const Queue& rules = state.policy->queues[queue];
  const WindowClock& present = state.windows[rules.window.value()];
  const Time chance = next_chance(state, queue, runtime, state.now);
  Refusal refusal =
      make_refusal(present.is_open() ? Refusal::WINDOW_TOO_SHORT : Refusal::WINDOW_SHUT, present.state().name());
  if (present.is_open()) {
    refusal.set_wanted(format_duration(runtime.value()));
    refusal.set_available(format_duration(present.next_flip() + rules.grace - state.now));
  } else if (present.next_flip() != never) {
    refusal.set_detail(" until " + state.policy->time_text(present.next_flip()));
  }
  if (chance != never) refusal.set_until_us(micros(chance));
  return refusal;
}

}  // namespace nightjar

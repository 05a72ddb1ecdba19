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

// The same, if the window keeps to its schedule. It is `never` once that has passed.
Time next_closing(const State& state, const Queue& queue) {
  if (!queue.window || queue.at_close == Eviction::finish) return never;
  const WindowClock& window = state.windows[*queue.window];
  const Time closes = window.is_open() ? window.next_flip() : window.since();
  const bool reopens_first = !window.is_open() && window.next_flip() <= closes + queue.grace;
  return closes == never || reopens_first || closes + queue.grace <= state.now ? never : closes + queue.grace;
}

std::string closing_reason(const State& state, const Queue& queue) {
  return formatted("because the window {} closed", state.policy->windows[queue.window.value()].name);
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
    const std::string reason = closing_reason(state, queue);
    for (auto& [key, attempt] : state.attempts) {
      if (attempt.queue != index || attempt.live.has_stop()) continue;
      evict(state, attempt, permitted(queue.at_close, attempt.live.rerunnable()), reason);
    }
  }
}

void announce_closings(State& state) {
  for (QueueIndex index = 0; index < state.queues.size(); ++index) {
    const Time closing = next_closing(state, state.policy->queues[index]);
    if (std::exchange(state.queues[index].announced_closing, closing) == closing) continue;
    for (const auto& [key, attempt] : state.attempts) {
      if (attempt.queue != index) continue;
      for (const HostShare& share : attempt.live.shares()) order_steer(state, attempt, share);
    }
  }
}

void add_closing(const State& state, const Attempt& attempt, LiveAttempt& order) {
  const Queue& queue = state.policy->queues[attempt.queue];
  const Time closing = next_closing(state, queue);
  if (closing == never || attempt.live.has_stop()) return;
  order.mutable_closing()->set_in_us((closing - state.now).count());
  const Eviction how = permitted(queue.at_close, attempt.live.rerunnable());
  if (auto stop = order_to_evict(state, attempt, how, closing_reason(state, queue)))
    *order.mutable_closing()->mutable_stop() = std::move(*stop);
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

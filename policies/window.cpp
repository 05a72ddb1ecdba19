#include "policies/window.hpp"

#include <algorithm>

namespace nightjar {
namespace {

// The latest that the wall clock has shown so far. Unlike the clock itself, it never goes back.
Minute wall_time(Time at, const cctz::time_zone& zone) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(at);
  const cctz::civil_second shown = cctz::convert(whole, zone);
  const auto found = zone.lookup(shown);
  const bool second_time = found.kind == cctz::time_zone::civil_lookup::REPEATED && whole >= found.trans;
  return Minute(second_time ? cctz::convert(found.trans - std::chrono::seconds(1), zone) : shown);
}

bool is_open_by_cron(const Window& window, Minute minute) {
  return window.opens && window.opens->last_until(minute) > window.closes->last_until(minute);
}

// The first minute after this one at which any part of the schedule changes.
std::optional<Minute> next_edge(const Window& window, Minute after) {
  std::optional<Minute> edge = window.week.next_change(after);
  const auto consider = [&](std::optional<Minute> other) {
    if (other && (!edge || *other < *edge)) edge = other;
  };
  if (window.opens) consider((is_open_by_cron(window, after) ? window.closes : window.opens)->first_after(after));
  const cctz::civil_day today(after);
  if (const auto holiday = window.holidays.lower_bound(today); holiday != window.holidays.end()) {
    consider(Minute(*holiday == today ? today + 1 : *holiday));
  }
  return edge;
}

}  // namespace

bool Window::is_open(Time at) const {
  const Minute minute = wall_time(at, zone);
  return week.contains(minute) || holidays.contains(cctz::civil_day(minute)) || is_open_by_cron(*this, minute);
}

Time Window::next_change(Time after) const {
  // Parts that overlap, or that cancel out, have edges which change nothing.
  constexpr int most_edges = 5000;
  const bool open = is_open(after);
  std::optional<Minute> edge = wall_time(after, zone);
  for (int tried = 0; tried < most_edges && (edge = next_edge(*this, *edge)); ++tried) {
    const Time at = cctz::convert(*edge, zone);
    if (is_open(at) != open) return at;
  }
  return never;
}

std::optional<Duration> Window::longest_opening() const {
  constexpr int most_changes = 800;
  Window regular = *this;
  regular.holidays.clear();
  Time at = cctz::convert(cctz::civil_second(2024), zone);
  const Time end = at + std::chrono::days(2 * 366);
  std::optional<Duration> longest;
  for (int changes = 0; changes < most_changes && at < end; ++changes) {
    const Time next = regular.next_change(at);
    if (next != never && regular.is_open(at)) longest = std::max(longest.value_or(Duration{}), next - at);
    at = next;
  }
  return longest;
}

WindowClock::WindowClock(const Window& window, WindowState stored, Time now)
    : window_(&window), state_(std::move(stored)) {
  const bool is_new = state_.name().empty();
  state_.set_name(window.name);
  settle(is_new ? now : time_of(state_.as_of_us()));
  advance(now);
  look_ahead();
}

void WindowClock::advance(Time now) {
  if (next_step_ > now) return;
  while (next_step_ <= now) {
    state_.clear_override_open();
    settle(next_step_);
  }
  look_ahead();
}

void WindowClock::override_with(std::optional<bool> open, std::optional<Duration> span, Time now) {
  advance(now);
  open ? state_.set_override_open(*open) : state_.clear_override_open();
  state_.set_override_until_us(span ? micros(now + *span) : 0);
  settle(now);
  look_ahead();
}

void WindowClock::settle(Time at) {
  if (!state_.has_override_open()) state_.clear_override_until_us();
  const bool open = state_.has_override_open() ? state_.override_open() : window_->is_open(at);
  if (open != state_.open() || state_.since_us() == 0) state_.set_since_us(micros(at));
  state_.set_open(open);
  state_.set_as_of_us(micros(at));
  next_step_ = state_.override_until_us() != 0 ? time_of(state_.override_until_us()) : window_->next_change(at);
}

void WindowClock::look_ahead() {
  const bool flips_then = next_step_ == never || window_->is_open(next_step_) != state_.open();
  next_flip_ = flips_then ? next_step_ : window_->next_change(next_step_);
}

}  // namespace nightjar

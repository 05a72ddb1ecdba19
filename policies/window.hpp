#pragma once

#include <cctz/time_zone.h>

#include <optional>
#include <set>
#include <string>

#include "core/policy.pb.h"
#include "core/units.hpp"
#include "policies/calendar.hpp"

namespace nightjar {

// When a window is open by its own schedule. A time that a clock change skips takes effect at the first instant after
// the gap, and one that it repeats takes effect once, the first time.
struct Window {
  std::string name;
  cctz::time_zone zone;
  Week week;
  std::optional<Cron> opens;
  std::optional<Cron> closes;
  std::set<cctz::civil_day> holidays;

  [[nodiscard]] bool is_open(Time at) const;
  [[nodiscard]] Time next_change(Time after) const;
  // In a typical year, without holidays. Nothing if its schedule never changes.
  [[nodiscard]] std::optional<Duration> longest_opening() const;
};

// A window as it stands, overrides included.
class WindowClock {
 public:
  // Carries on from what was stored, through any changes that were missed. With nothing stored, it begins at `now`.
  WindowClock(const Window& window, WindowState stored, Time now);

  [[nodiscard]] bool is_open() const { return state_.open(); }
  [[nodiscard]] Time since() const { return time_of(state_.since_us()); }
  [[nodiscard]] const WindowState& state() const { return state_; }
  // When it next opens or closes.
  [[nodiscard]] Time next_flip() const { return next_flip_; }
  // When `advance` next has something to do: a flip, or the end of an override.
  [[nodiscard]] Time next_step() const { return next_step_; }

  void advance(Time now);
  // With no value, it follows its schedule again. With no `span`, the override lasts until the next scheduled change.
  void override_with(std::optional<bool> open, std::optional<Duration> span, Time now);

 private:
  void settle(Time at);
  void look_ahead();

  const Window* window_;
  WindowState state_;
  Time next_step_ = never;
  Time next_flip_ = never;
};

}  // namespace nightjar

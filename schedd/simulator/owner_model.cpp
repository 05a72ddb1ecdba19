#include "schedd/simulator/owner_model.hpp"

#include <cmath>
#include <utility>

namespace nightjar {

OwnerModel::OwnerModel(std::uint64_t seed, Time start)
    : random_(seed),
      speed_(uniform(1, 3)),
      arrival_hour_(uniform(8, 10)),
      chance_of_switching_off_(uniform(0, 0.3)),
      day_(start),
      planned_until_(start) {
  add(0, Condition::unattended);
}

// Not the library's distributions, whose results differ from one library to the next.
double OwnerModel::uniform(double least, double most) {
  return least + (most - least) * std::ldexp(static_cast<double>(random_() >> 11U), -53);
}

double OwnerModel::exponential(double mean) { return -mean * std::log(1 - uniform(0, 1)); }

void OwnerModel::pop() {
  coming_.pop_front();
  while (coming_.empty()) plan_day();
}

void OwnerModel::add(double hour, Condition to) {
  planned_until_ = std::max(planned_until_, day_ + Duration{static_cast<std::int64_t>(hour * 3600e6)});
  coming_.push_back({planned_until_, to});
  is_off_ = to == Condition::off;
}

void OwnerModel::plan_day() {
  constexpr double chance_of_absence = 0.1;
  constexpr double chance_of_outage = 1.0 / 7;
  const std::chrono::weekday weekday(std::chrono::floor<std::chrono::days>(day_));
  const bool is_working_day = weekday.iso_encoding() <= 5 && uniform(0, 1) > chance_of_absence;
  double outage = uniform(0, 1) < chance_of_outage ? uniform(0, 23) : 24;
  const auto fail_before = [&](double hour) {
    if (outage >= hour || is_off_) return;
    add(outage, Condition::off);
    add(std::min(hour, std::exchange(outage, 24) + 1), Condition::unattended);
  };

  if (is_working_day) {
    double hour = arrival_hour_ + uniform(-0.5, 0.5);
    const double leaves = hour + uniform(7.5, 9.5);
    while (hour < leaves) {
      fail_before(hour);
      add(hour, Condition::in_use);
      hour = std::min(leaves, hour + exponential(0.75));
      add(hour, Condition::unattended);
      hour += exponential(0.25);
    }
    if (uniform(0, 1) < chance_of_switching_off_) add(leaves, Condition::off);
  }
  fail_before(24);
  day_ += std::chrono::days(1);
}

}  // namespace nightjar

#pragma once

#include <deque>
#include <random>

#include "core/units.hpp"

namespace nightjar {

// What happens to one office desktop, for ever. It follows from the seed alone, so that policies can be compared.
class OwnerModel {
 public:
  enum class Condition : std::uint8_t { unattended, in_use, off };
  struct Change {
    Time at;
    Condition to;
  };

  // From that midnight, in UTC.
  OwnerModel(std::uint64_t seed, Time start);

  [[nodiscard]] double speed() const { return speed_; }
  [[nodiscard]] const Change& next() const { return coming_.front(); }
  void pop();

 private:
  [[nodiscard]] double uniform(double least, double most);
  [[nodiscard]] double exponential(double mean);
  void add(double hour, Condition to);
  void plan_day();

  std::mt19937_64 random_;
  double speed_;
  double arrival_hour_;
  double chance_of_switching_off_;
  Time day_;
  Time planned_until_;
  bool is_off_ = false;
  std::deque<Change> coming_;
};

}  // namespace nightjar

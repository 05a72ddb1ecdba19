#pragma once

#include <optional>
#include <vector>

#include "core/run.pb.h"
#include "wire/processes.hpp"

namespace nightjar {

// Samples a task's memory, for its record and for h_rss. Times are from the task's start.
class MemoryMeter {
 public:
  MemoryMeter() = default;
  MemoryMeter(Bytes resident_limit, bool kernel_enforces_it);

  // For figures that enforce nothing: short tasks pay for none, and long ones for few.
  [[nodiscard]] static Duration leisurely_interval(Duration elapsed);
  [[nodiscard]] Duration next_sample() const { return next_; }
  [[nodiscard]] Bytes resident() const { return resident_; }
  // Returns the memory in use, if that is over the limit.
  std::optional<Bytes> sample(const std::vector<ProcessInfo>& processes, Duration elapsed, Usage& usage);

 private:
  [[nodiscard]] Duration interval(Duration elapsed) const;

  Bytes limit_ = 0;
  bool enforces_ = false;
  Bytes resident_ = 0;
  Duration last_{};
  Duration next_{};
};

}  // namespace nightjar

#pragma once

#include <optional>

#include "core/units.hpp"
#include "execd/shepherd.pb.h"
#include "execd/sweep_folder.hpp"

namespace nightjar {

// The tasks that came with one order, which is usually one. A chunk may end early, and the rest are then placed again.
class Chunk {
 public:
  // Takes the followers out of the launch.
  explicit Chunk(shepherd::Launch& first);

  // Throws std::runtime_error.
  void prepare_folder(const shepherd::Launch& launch);
  // The part of its limit on time that the present task has.
  [[nodiscard]] Duration time_for_task(Duration limit) const;

  void cut_short() { is_over_ = true; }
  void add(const shepherd::Launch& launch, Outcome outcome);
  // Given the launch of the task that has just been added.
  [[nodiscard]] std::optional<shepherd::Launch> next(shepherd::Launch& last);

  [[nodiscard]] std::size_t report_bytes() const { return report_bytes_; }
  [[nodiscard]] Outcome take_report() { return std::move(report_); }

 private:
  google::protobuf::RepeatedPtrField<shepherd::Launch> followers_;
  google::protobuf::RepeatedPtrField<std::string> environment_;
  google::protobuf::RepeatedPtrField<std::string> arguments_;
  std::uint32_t limit_divisor_;
  std::optional<SweepFolder> folder_;
  Outcome report_;
  std::size_t report_bytes_ = 0;
  int ended_ = 0;
  std::uint32_t failures_ = 0;
  Duration has_run_{};
  bool is_over_ = false;
};

}  // namespace nightjar

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/ids.hpp"
#include "core/job.pb.h"

namespace nightjar {

// A task's place in its array, from 0. Sets hold positions, so that a stepped array is still one run.
using Position = std::uint32_t;

// A set of positions, whose size in memory follows its runs and not its members.
class TaskSet {
 public:
  struct Run {
    Position first;
    Position last;
    bool operator==(const Run&) const = default;
  };

  using Pairs = google::protobuf::RepeatedField<Position>;

  TaskSet() = default;
  TaskSet(Position first, Position last) : runs_{{first, last}} {}
  [[nodiscard]] static TaskSet from_pairs(const Pairs& pairs);
  [[nodiscard]] Pairs to_pairs() const;

  [[nodiscard]] bool empty() const { return runs_.empty(); }
  [[nodiscard]] std::uint32_t size() const;
  [[nodiscard]] bool contains(Position position) const;
  [[nodiscard]] std::optional<Position> first_outside(const TaskSet& excluded) const;
  [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }

  void insert(Position position);
  // The run must begin no earlier than the last one here does.
  void append(Run run);
  void erase(Position position);

  [[nodiscard]] TaskSet operator|(const TaskSet& other) const;
  [[nodiscard]] TaskSet operator-(const TaskSet& other) const;
  [[nodiscard]] TaskSet operator&(const TaskSet& other) const { return *this - (*this - other); }
  bool operator==(const TaskSet&) const = default;

 private:
  [[nodiscard]] std::size_t first_run_reaching(Position position) const;

  std::vector<Run> runs_;  // Ascending, with gaps between them.
};

// Maps between the task numbers of an array and their positions.
class ArrayShape {
 public:
  ArrayShape() = default;
  explicit ArrayShape(const JobSpec& spec);

  [[nodiscard]] bool is_array() const { return is_array_; }
  [[nodiscard]] std::uint32_t size() const { return size_; }
  [[nodiscard]] TaskSet all() const { return {0, size_ - 1}; }
  [[nodiscard]] TaskNumber number_at(Position position) const { return first_ + position * step_; }
  [[nodiscard]] Position position_of(TaskNumber task) const { return (task - first_) / step_; }
  // Those of this array's tasks that are in `range`. Throws InputError if they are too scattered.
  [[nodiscard]] TaskSet select(const TaskRange& range) const;
  // This array's tasks that share any number with those tasks of another, where a task stands for its whole step.
  [[nodiscard]] TaskSet overlapping(const ArrayShape& other, const TaskSet& tasks) const;
  // As qstat prints them: "1,4-9:1". Empty unless this is an array.
  [[nodiscard]] std::string format(const TaskSet& tasks) const;

 private:
  TaskNumber first_ = 1;
  std::uint32_t step_ = 1;
  std::uint32_t size_ = 1;
  bool is_array_ = false;
};

// N, FIRST-LAST[:STEP] or FIRST:LAST. These two throw InputError.
[[nodiscard]] TaskRange parse_task_range(std::string_view text);
void validate(const TaskRange& range);
// Reads what ArrayShape::format wrote.
[[nodiscard]] std::vector<TaskRange> parse_task_list(std::string_view text);
[[nodiscard]] std::string format_task_range(const TaskRange& range);

}  // namespace nightjar

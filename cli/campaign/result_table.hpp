#pragma once

// What `collect` prints: a row for each task, with its parameters, its outcome and the values that it wrote.

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "core/points.hpp"

namespace nightjar {

class ResultTable {
 public:
  using Sink = std::function<void(std::string_view)>;
  [[nodiscard]] static std::unique_ptr<ResultTable> as_csv(const std::optional<Points>& points, Sink sink);
  [[nodiscard]] static std::unique_ptr<ResultTable> as_json(const std::optional<Points>& points, Sink sink);

  virtual ~ResultTable() = default;
  // In order of task. The record is null for a task that has no outcome.
  virtual void add(TaskNumber task, const AttemptRecord* record) = 0;
  virtual void finish() = 0;

  // Tasks that wrote something other than name=value.
  [[nodiscard]] std::size_t tasks_with_stray_lines() const { return stray_; }

 protected:
  using Values = std::vector<std::pair<std::string_view, std::string_view>>;
  // They last until the next call.
  [[nodiscard]] const Values& values_in(const AttemptRecord* record);

 private:
  Values values_;
  std::size_t stray_ = 0;
};

}  // namespace nightjar

#pragma once

// The rows of a job listing, and how qstat lays them out.

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/client/connection.hpp"

namespace nightjar {

class Element;

// Running tasks first, and then waiting ones by priority.
class JobRows {
 public:
  // With `host_by_host`, a task has a row for each of its hosts.
  void fetch(Connection& connection, const List& query, bool host_by_host,
             const std::function<bool(const TaskRow&)>& keep);
  [[nodiscard]] const std::vector<const TaskRow*>& rows() const { return rows_; }

 private:
  std::deque<Listing> pages_;
  std::deque<TaskRow> parts_;
  std::vector<const TaskRow*> rows_;
};

struct RowLayout {
  bool extended = false;      // -ext
  bool urgency = false;       // -urg
  bool priorities = false;    // -pri
  bool requests = false;      // -r
  bool each_task = false;     // -g d
  bool each_slot = false;     // -g t
  bool task_details = false;  // -t
  bool with_queue = true;

  [[nodiscard]] bool needs_requests() const { return extended || urgency || requests; }
};

class RowPrinter {
 public:
  explicit RowPrinter(RowLayout layout) : layout_(layout) {}

  void print_header() const;
  void print(const TaskRow& row);

 private:
  void print_line(const TaskRow& row, std::string_view tasks);

  RowLayout layout_;
  std::string line_;
  // Neighbouring rows mostly share their priority and time, and formatting those is the dear part.
  std::optional<int> priority_;
  std::string share_;
  std::int64_t second_ = -1;
  std::string time_;
};

void add_job_list(Element parent, const TaskRow& row, const RowLayout& layout);

// Of the first of its slots.
[[nodiscard]] const char* role_of(const TaskRow& row);
// A priority, from 0 to 1.
[[nodiscard]] std::string share_text(int priority);
// Calls `visit` with the row's tasks, all together or one by one.
void for_each_task_text(const TaskRow& row, bool one_by_one, const std::function<void(std::string_view)>& visit);
// Cut or padded to `width` characters, and a space. Tools split rows at white space, so a cell has none inside.
void append_cell(std::string& line, std::string_view text, std::size_t width);

}  // namespace nightjar

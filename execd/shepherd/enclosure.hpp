#pragma once

#include <string>
#include <vector>

#include "core/run.pb.h"
#include "wire/posix.hpp"
#include "wire/processes.hpp"

namespace nightjar {

// All of a task's processes: those in the shepherd's cgroup, or where there can be none, its descendants. The cgroup is
// kept for the next task unless this one has left its mark on it.
class Enclosure {
 public:
  explicit Enclosure(std::string cgroup_path) : path_(std::move(cgroup_path)) {}
  Enclosure(const Enclosure&) = delete;
  Enclosure& operator=(const Enclosure&) = delete;
  ~Enclosure();

  // Before a task. Says whether the kernel will enforce the limit.
  bool prepare(Bytes resident_limit, bool only_when_idle);
  // To start a process in. Whoever finds that the kernel will not do that closes it.
  [[nodiscard]] Fd& cgroup() { return cgroup_; }
  // Empty unless there is a cgroup.
  [[nodiscard]] std::string path() const { return cgroup_ ? path_ : ""; }
  void do_without_cgroup();

  [[nodiscard]] std::vector<ProcessInfo> processes() const;
  void set_frozen(pid_t leader, bool frozen);
  // To be repeated until none is left. `leader` is 0 once that has been reaped.
  void kill_all(pid_t leader);

  [[nodiscard]] bool ran_out_of_memory() const;
  // With no process left: notes the peak of memory, and makes it fit for more.
  void clear(Usage& usage);

 private:
  std::string path_;
  Fd cgroup_;
  bool controls_memory_ = false;
  bool is_limited_ = false;
  bool is_frozen_ = false;
  bool was_killed_ = false;
  bool is_used_ = false;
};

}  // namespace nightjar

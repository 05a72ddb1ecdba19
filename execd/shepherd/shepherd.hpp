#pragma once

#include <optional>
#include <string>
#include <vector>

#include "execd/shepherd/memory_meter.hpp"
#include "execd/shepherd/task_process.hpp"
#include "wire/frame.hpp"

namespace nightjar {

// Owns one task at a time. As the subreaper it inherits every process that the task orphans, so "no child is left"
// means that none of the task is. It exits when it has neither a task nor an execd.
class Shepherd {
 public:
  struct Setup {
    std::string name;
    Fd listener;
    Fd record;
    std::string scratch_area;
    std::string cgroups;  // Empty if there can be none.
  };

  explicit Shepherd(Setup setup);
  Shepherd(const Shepherd&) = delete;
  Shepherd& operator=(const Shepherd&) = delete;
  ~Shepherd();

  void run();

 private:
  struct Task {
    shepherd::Launch launch;
    pid_t leader = 0;
    Duration started{};
    MemoryMeter memory;
    Usage usage;
    std::optional<int> status;  // Set once the first process has ended; from then on the rest are being killed.
    std::optional<StopOrder> stop;
    Duration kill_at{};  // Later than the order to stop, if that gave a warning first.
    bool was_warned = false;
    std::optional<Duration> frozen_since;
    std::optional<Duration> chore_until;  // The task is gone, and a process is tidying up after it.
    bool killed_cgroup = false;
  };

  void accept_execd();
  void read_instructions();
  void read_signals();
  void start(shepherd::Launch launch);
  void stop(Task& task, Ending ending, std::string cause);
  void steer(Task& task, const shepherd::Steer& order);
  void set_frozen(Task& task, bool frozen);
  [[nodiscard]] bool start_chore(Task& task, const Outcome& outcome);
  // Reaps, enforces limits, and finishes the task once it is gone. Returns how soon to look again.
  std::optional<Duration> attend(Task& task);
  std::optional<Duration> enforce_limits(Task& task);
  [[nodiscard]] std::vector<ProcessInfo> processes() const;
  void kill_all(Task& task);
  [[nodiscard]] Outcome outcome_of(const Task& task) const;
  void finish(Outcome outcome);

  Fd listener_;
  Fd record_file_;
  Fd signals_;
  std::string cgroup_path_;
  Fd cgroup_;
  Workspace workspace_;
  TaskStarter starter_;
  std::optional<BlockingChannel> execd_;
  shepherd::Record record_;
  std::optional<Task> task_;
  bool terminating_ = false;
};

}  // namespace nightjar

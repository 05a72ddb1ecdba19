#pragma once

// Starts a task's first process.

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "execd/shepherd.pb.h"
#include "execd/shepherd/workspace.hpp"

namespace nightjar {

struct StartFailure {
  Ending ending;
  std::string cause;
};

// The child opens the job's files itself, as the job's user. That can block for good, on a FIFO or a dead file server,
// so the shepherd does not wait for it: a child that fails leaves its reason in memory that the two share.
class TaskStarter {
 public:
  explicit TaskStarter(std::string shepherd_name);

  // Into the cgroup, if one is given; where the kernel will not do that, it is closed and the task goes without.
  // Throws std::system_error.
  pid_t start(const shepherd::Launch& launch, const Workspace& workspace, Fd& cgroup);
  // Once the child has exited: why it never became the task, if so.
  [[nodiscard]] std::optional<StartFailure> failure() const;

  // Starts a process that adds a line to the task's standard error.
  pid_t start_note(const shepherd::Launch& launch, const std::string& line);

 private:
  struct Mailbox;

  [[noreturn]] void become_task(const shepherd::Launch& launch, const Workspace& workspace, pid_t shepherd);

  std::string shepherd_name_;
  Mailbox* mailbox_;
};

}  // namespace nightjar

#pragma once

#include <sys/fsuid.h>
#include <unistd.h>

namespace nightjar {

// Files are reached with a task's rights while this lasts, in this thread alone.
class WithRightsOf {
 public:
  template <class Task>
  explicit WithRightsOf(const Task& task) {
    setfsgid(task.gid());
    setfsuid(task.uid());
  }
  WithRightsOf(const WithRightsOf&) = delete;
  WithRightsOf& operator=(const WithRightsOf&) = delete;
  ~WithRightsOf() { setfsuid(geteuid()), setfsgid(getegid()); }
};

}  // namespace nightjar

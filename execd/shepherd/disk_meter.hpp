#pragma once

#include <string>
#include <vector>

#include "wire/processes.hpp"

namespace nightjar {

// Samples what a sandboxed task has written.
class DiskMeter {
 public:
  struct Reading {
    Bytes on_disk = 0;
    Bytes in_memory = 0;  // In files that have no disk.
  };

  // Counts that account's files in the folders, and those with no name that the processes hold open. It looks again
  // only when a fiftieth of the time at most goes on looking.
  Reading sample(std::initializer_list<std::string> folders, const std::vector<ProcessInfo>& processes, uid_t owner);

 private:
  Reading last_;
  Duration next_{};
};

}  // namespace nightjar

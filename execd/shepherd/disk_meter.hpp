#pragma once

#include <string>

#include "core/units.hpp"

namespace nightjar {

// Samples what a sandboxed task has written.
class DiskMeter {
 public:
  // Counts the files of that account. It looks again only when a fiftieth of the time at most goes on looking.
  Bytes sample(std::initializer_list<std::string> folders, uid_t owner);

 private:
  Bytes bytes_ = 0;
  Duration next_{};
};

}  // namespace nightjar

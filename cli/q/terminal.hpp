#pragma once

#include <termios.h>

#include <array>
#include <optional>

#include "wire/posix.hpp"

namespace nightjar {

// A pseudo-terminal for a task, joined to this process's own streams.
class TerminalRelay {
 public:
  TerminalRelay();
  TerminalRelay(const TerminalRelay&) = delete;
  TerminalRelay& operator=(const TerminalRelay&) = delete;
  ~TerminalRelay();

  [[nodiscard]] int task_side() const { return slave_.get(); }
  // Copies both ways until one of `until` is readable and the task's output has all been passed on.
  void run(std::array<int, 2> until, bool with_input);

 private:
  void copy_size() const;

  Fd master_;
  Fd slave_;
  std::optional<termios> own_modes_;
};

}  // namespace nightjar

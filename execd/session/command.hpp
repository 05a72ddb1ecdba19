#pragma once

#include <sys/types.h>

#include <array>
#include <span>

#include "wire/posix.hpp"
#include "wire/session.pb.h"

namespace nightjar {

// The command of a session, on pipes or a terminal. Its descriptors never block.
struct SessionCommand {
  pid_t pid = 0;
  bool has_terminal = false;
  Fd input;
  std::array<Fd, 2> outputs;  // A terminal has only the first.

  // `own` is the job's command, after the name that it is to be given. It runs unless qrsh has sent another.
  SessionCommand(const wire::SessionStart& start, std::span<char* const> own);
  void resize(const wire::TerminalSize& size) const;
};

}  // namespace nightjar

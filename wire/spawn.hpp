#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

namespace nightjar {

struct Command {
  std::string program;
  std::vector<std::string> arguments;
  std::vector<std::string> environment;  // NAME=VALUE. Nothing is inherited.
  int output = 2;                        // Becomes both standard output and standard error.
  int input = -1;                        // /dev/null unless given.
  int errors = -1;                       // Standard error, if that is not to go with the output.
  std::vector<int> kept_descriptors;     // All others are closed.
  std::function<void()> before_exec;     // Runs in the child, and may throw.
};

// Starts a program in a session of its own, in the root directory, with default signal handling. Throws if it cannot.
pid_t spawn(const Command& command);
// Also waits for it, and says whether it succeeded.
[[nodiscard]] bool run_to_end(const Command& command);

// Starts it, and returns all that it writes.
[[nodiscard]] std::string output_of(Command command);

// The programs of that name on PATH and in /usr/sbin, in order.
[[nodiscard]] std::vector<std::string> find_programs(const std::string& name);

// Those of this process's own, as NAME=VALUE.
[[nodiscard]] std::vector<std::string> variables_starting(const std::vector<std::string_view>& prefixes);

}  // namespace nightjar

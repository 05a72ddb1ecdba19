#pragma once

// Other processes, as /proc shows them.

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/units.hpp"

namespace nightjar {

struct ProcessInfo {
  pid_t pid = 0;
  pid_t parent = 0;
  bool is_zombie = false;
  bool is_stopped = false;
  std::uint64_t start_ticks = 0;  // With the pid and the boot id, this names a process for good.
  Bytes virtual_bytes = 0;
  Bytes resident_bytes = 0;
  double cpu_seconds = 0;  // With that of the children that it has reaped.
};

[[nodiscard]] std::optional<ProcessInfo> inspect_process(pid_t pid);
[[nodiscard]] std::vector<ProcessInfo> all_processes();
// Children first, then theirs, and so on. The ancestors themselves are left out.
[[nodiscard]] std::vector<ProcessInfo> descendants_of(const std::vector<pid_t>& ancestors,
                                                      std::vector<ProcessInfo> among = all_processes());
// The rest of the line that starts with `field`, such as "Pss:", in a file under /proc/PID.
[[nodiscard]] std::optional<std::string> process_field(pid_t pid, const char* file, const std::string& field);

// Both act only on the very process that was inspected, even if its pid has since been reused.
void signal_process(const ProcessInfo& process, int signal);
bool wait_for_exit(const ProcessInfo& process, Duration limit);

}  // namespace nightjar

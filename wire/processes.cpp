#include "wire/processes.hpp"

#include <dirent.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <set>

#include "core/text.hpp"
#include "wire/posix.hpp"

namespace nightjar {
namespace {

Fd handle_of(const ProcessInfo& process) {
  Fd handle(static_cast<int>(syscall(SYS_pidfd_open, process.pid, 0)));
  const auto now = inspect_process(process.pid);
  return now && now->start_ticks == process.start_ticks ? std::move(handle) : Fd();
}

}  // namespace

std::optional<ProcessInfo> inspect_process(pid_t pid) {
  const auto stat = read_file(formatted("/proc/{}/stat", pid));
  if (!stat || stat->rfind(") ") == std::string::npos) return std::nullopt;
  const auto fields = split(std::string_view(*stat).substr(stat->rfind(") ") + 2), ' ');
  // Numbered as in proc(5).
  const auto field = [&](std::size_t number) { return parse_number<std::int64_t>(fields.at(number - 3)).value_or(0); };
  return ProcessInfo{.pid = pid,
                     .parent = static_cast<pid_t>(field(4)),
                     .is_zombie = (fields[0] == "Z" || fields[0] == "X") && field(20) <= 1,
                     .is_stopped = fields[0] == "T" || fields[0] == "t",
                     .start_ticks = static_cast<std::uint64_t>(field(22)),
                     .virtual_bytes = field(23),
                     .resident_bytes = field(24) * sysconf(_SC_PAGESIZE),
                     .cpu_seconds = static_cast<double>(field(14) + field(15) + field(16) + field(17)) /
                                    static_cast<double>(sysconf(_SC_CLK_TCK))};
}

std::vector<ProcessInfo> all_processes() {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir("/proc"), closedir);
  if (!folder) throw_errno("/proc");
  std::vector<ProcessInfo> processes;
  while (const dirent* entry = readdir(folder.get())) {
    const auto pid = parse_number<pid_t>(static_cast<const char*>(entry->d_name));
    if (const auto process = pid ? inspect_process(*pid) : std::nullopt) processes.push_back(*process);
  }
  return processes;
}

std::vector<ProcessInfo> descendants_of(const std::vector<pid_t>& ancestors, std::vector<ProcessInfo> among) {
  std::ranges::sort(among, {}, &ProcessInfo::parent);
  std::set<pid_t> seen(ancestors.begin(), ancestors.end());
  std::vector<ProcessInfo> found;
  const auto add_children = [&](pid_t parent) {
    for (const ProcessInfo& child : std::ranges::equal_range(among, parent, {}, &ProcessInfo::parent)) {
      if (seen.insert(child.pid).second) found.push_back(child);
    }
  };
  for (const pid_t ancestor : ancestors) add_children(ancestor);
  for (std::size_t next = 0; next < found.size();) add_children(found[next++].pid);
  return found;
}

std::optional<std::string> process_field(pid_t pid, const char* file, const std::string& field) {
  const std::string text = read_file(formatted("/proc/{}/{}", pid, file)).value_or("");
  for (const auto line : split(text, '\n')) {
    if (line.starts_with(field)) return std::string(trim(line.substr(field.size())));
  }
  return std::nullopt;
}

void signal_process(const ProcessInfo& process, int signal) {
  if (const Fd handle = handle_of(process)) syscall(SYS_pidfd_send_signal, handle.get(), signal, nullptr, 0);
}

bool wait_for_exit(const ProcessInfo& process, Duration limit) {
  const Fd handle = handle_of(process);
  return !handle || wait_readable(handle.get(), limit);
}

}  // namespace nightjar

#include "execd/shepherd/enclosure.hpp"

#include <unistd.h>

#include <csignal>
#include <thread>

#include "execd/cgroup.hpp"

namespace nightjar {

Enclosure::~Enclosure() {
  if (!path_.empty()) remove_cgroup(path_);
}

bool Enclosure::prepare(Bytes resident_limit, bool only_when_idle) {
  // What an earlier task left in memory, such as in /dev/shm, would count against this one.
  if (std::exchange(is_used_, true) && controls_memory_ && resident_limit > 0) {
    remove_cgroup(path_);
    cgroup_ = {};
  }
  if (!cgroup_ && !path_.empty()) {
    cgroup_ = create_cgroup(path_);
    controls_memory_ = has_memory_controller(path_);
  }
  if (cgroup_ && only_when_idle) put_parent_last(path_);
  return is_limited_ = controls_memory_ && resident_limit > 0 && limit_memory(path_, resident_limit);
}

void Enclosure::do_without_cgroup() {
  if (!path_.empty()) remove_cgroup(std::exchange(path_, {}));
  controls_memory_ = is_limited_ = false;
}

std::vector<ProcessInfo> Enclosure::processes() const {
  if (!cgroup_) return descendants_of({getpid()});
  std::vector<ProcessInfo> members;
  for (const pid_t pid : cgroup_members(path_)) {
    if (const auto process = inspect_process(pid)) members.push_back(*process);
  }
  return members;
}

// SIGSTOP shows in `ps`, as users expect. The freezer is added where there is one, since SIGCONT cannot undo that.
void Enclosure::set_frozen(pid_t leader, bool frozen) {
  constexpr int most_rounds = 100;
  const int signal = frozen ? SIGSTOP : SIGCONT;
  if (cgroup_ && !frozen) freeze_cgroup(path_, false);
  kill(-leader, signal);
  // A process may fork between being listed and being stopped, so this goes on until all are seen to have stopped.
  for (int round = 0; round < most_rounds; ++round) {
    auto pending = processes();
    if (frozen) std::erase_if(pending, [](const ProcessInfo& each) { return each.is_stopped || each.is_zombie; });
    for (const ProcessInfo& process : pending) signal_process(process, signal);
    if (!frozen || pending.empty()) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  if (cgroup_ && frozen) freeze_cgroup(path_, true);
  is_frozen_ = frozen;
}

void Enclosure::kill_all(pid_t leader) {
  if (cgroup_ && !std::exchange(was_killed_, true)) return kill_cgroup(path_);
  // One signal to the group outruns any forking within it.
  if (leader != 0) kill(-leader, SIGKILL);
  for (const ProcessInfo& process : descendants_of({getpid()})) signal_process(process, SIGKILL);
}

bool Enclosure::ran_out_of_memory() const { return is_limited_ && was_killed_for_memory(path_); }

void Enclosure::clear(Usage& usage) {
  // A peak cannot be reset, so it is the task's own only if the cgroup is made anew after any that counts.
  constexpr Bytes peak_that_counts = 16 << 20;
  const Bytes peak = controls_memory_ ? peak_memory(path_) : 0;
  if (peak > peak_that_counts) {
    // The peak counts cached files, also those that have been deleted since. This errs low, and samples make up for it.
    const Bytes files = std::max(cached_files(path_), static_cast<Bytes>(usage.blocks_in() + usage.blocks_out()) * 512);
    const Bytes own = ran_out_of_memory() ? peak : std::max<Bytes>(0, peak - files);
    usage.set_max_resident_bytes(std::max(usage.max_resident_bytes(), static_cast<std::uint64_t>(own)));
    usage.set_max_virtual_bytes(std::max(usage.max_virtual_bytes(), usage.max_resident_bytes()));
  }
  // Some kernels kill a process that is cloned into a cgroup which was killed before.
  if (cgroup_ && (was_killed_ || is_frozen_ || is_limited_ || peak > peak_that_counts)) {
    remove_cgroup(path_);
    cgroup_ = create_cgroup(path_);
  }
  was_killed_ = is_frozen_ = is_limited_ = false;
}

}  // namespace nightjar

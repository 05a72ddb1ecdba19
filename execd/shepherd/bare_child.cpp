#include "execd/shepherd/bare_child.hpp"

#include <linux/sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

namespace nightjar {

#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

long bare_call(long number, const std::array<long, 4>& arguments) {
  asm volatile("mov %4, %%r10; syscall"
               : "+a"(number)
               : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(arguments[3])
               : "rcx", "r10", "r11", "memory");
  return number;
}

namespace {

// The C library has no clone3, and its clone cannot start a child in a cgroup.
long clone_borrowing(clone_args& arguments, void (*entry)(Child*), Child* child) {
  // With this setting, which is for debugging, a task's user could reach the shepherd's memory through the child.
  static const bool is_open_to_users = read_file("/proc/sys/fs/suid_dumpable").value_or("1").starts_with('1');
  if (is_open_to_users) return -ENOSYS;
  long result = SYS_clone3;
  asm volatile("syscall; test %%rax, %%rax; jnz 1f; mov %%rdx, %%rdi; call *%%rbx; 1:"
               : "+a"(result)
               : "D"(&arguments), "S"(sizeof arguments), "d"(child), "b"(entry)
               : "rcx", "r11", "memory", "cc");
  return result;
}

}  // namespace

#else

long bare_call(long number, const std::array<long, 4>& arguments) {
  const long result = syscall(number, arguments[0], arguments[1], arguments[2], arguments[3]);
  return result < 0 ? -errno : result;
}

namespace {

long clone_borrowing(clone_args&, void (*)(Child*), Child*) { return -ENOSYS; }

}  // namespace

#endif

long Child::clone(int cgroup, bool borrows) {
  clone_args arguments{.exit_signal = SIGCHLD};
  if (cgroup >= 0) arguments.flags = CLONE_INTO_CGROUP, arguments.cgroup = static_cast<std::uint64_t>(cgroup);
  if (!borrows) return bare_call(SYS_clone3, &arguments, sizeof arguments);
  arguments.flags |= CLONE_VM;
  arguments.stack = reinterpret_cast<std::uintptr_t>(stack_.data());
  arguments.stack_size = stack_.size();
  return clone_borrowing(arguments, [](Child* child) { child->run(); }, this);
}

pid_t Child::start(Fd& cgroup, bool is_bare) {
  long pid = is_bare ? clone(cgroup.get(), true) : -1;
  if (pid < 0 && cgroup) pid = clone(cgroup.get(), false);
  if (pid == -EAGAIN || pid == -ENOMEM) errno = static_cast<int>(-pid), throw_errno("cannot fork");
  if (pid < 0) cgroup = {}, pid = checked(_Fork(), "cannot fork");
  if (pid == 0) run();
  return static_cast<pid_t>(pid);
}

}  // namespace nightjar

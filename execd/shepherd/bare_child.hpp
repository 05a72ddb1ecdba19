#pragma once

// A child that borrows this process's memory until it runs a program, while this process goes on. That spares the
// copying and page faults of fork, a fifth of all that a short task costs. Unlike vfork, it cannot hold the parent up.
// The price is that the child may use neither the heap nor errno.

#include <sys/types.h>

#include <array>

#include "wire/posix.hpp"

namespace nightjar {

// Returns a negative error number where the C library would set errno.
long bare_call(long number, const std::array<long, 4>& arguments);

long bare_call(long number, auto... arguments) { return bare_call(number, std::array<long, 4>{long(arguments)...}); }

class Child {
 public:
  virtual ~Child() = default;

  // Into the cgroup, if one is given; where the kernel will not do that, it is closed and the child goes without.
  // A bare child may borrow memory, so this object must outlast it unchanged. Throws std::system_error.
  pid_t start(Fd& cgroup, bool is_bare);

 private:
  // In the new process. It must not return.
  virtual void run() = 0;
  long clone(int cgroup, bool borrows);

  alignas(16) std::array<char, 16U << 10U> stack_;
};

}  // namespace nightjar

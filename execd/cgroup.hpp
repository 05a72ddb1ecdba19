#pragma once

// cgroup v2 groups that Nightjar made, below its own. Everything also works where there can be none.

#include <optional>
#include <string>
#include <vector>

#include "wire/posix.hpp"

namespace nightjar {

// The folder of this process's own cgroup, if the v2 hierarchy is mounted and the folder is writable.
[[nodiscard]] std::optional<std::string> own_writable_cgroup();

// Makes the group, and its parent if need be. Invalid if it cannot, or if the kernel could not kill it as a whole.
[[nodiscard]] Fd create_cgroup(const std::string& path);
[[nodiscard]] std::vector<pid_t> cgroup_members(const std::string& path);
void freeze_cgroup(const std::string& path, bool frozen);
void kill_cgroup(const std::string& path);
// Also removes the parent, once that is empty.
void remove_cgroup(const std::string& path);

}  // namespace nightjar

#include "execd/cgroup.hpp"

#include <fcntl.h>
#include <mntent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>

#include "core/text.hpp"
#include "wire/processes.hpp"

namespace nightjar {
namespace {

std::string parent_of(const std::string& path) { return path.substr(0, path.rfind('/')); }

void set_switch(const std::string& file, bool on) {
  const Fd control(open(file.c_str(), O_WRONLY | O_CLOEXEC));
  if (control) std::ignore = write(control.get(), on ? "1" : "0", 1);
}

}  // namespace

std::optional<std::string> own_writable_cgroup() {
  const auto own = process_field(getpid(), "cgroup", "0::");
  const std::unique_ptr<FILE, int (*)(FILE*)> mounts(setmntent("/proc/self/mounts", "re"), endmntent);
  if (!own || !mounts) return std::nullopt;
  while (const mntent* mount = getmntent(mounts.get())) {
    const std::string path = mount->mnt_dir + (*own == "/" ? "" : *own);
    if (std::string_view(mount->mnt_type) == "cgroup2" && access((path + "/cgroup.procs").c_str(), W_OK) == 0) {
      return path;
    }
  }
  return std::nullopt;
}

Fd create_cgroup(const std::string& path) {
  // The parent goes with its last child, which may be just now.
  for (int tries = 0; tries < 3 && mkdir(path.c_str(), 0755) < 0 && errno == ENOENT; ++tries) {
    mkdir(parent_of(path).c_str(), 0755);
  }
  if (file_exists(path + "/cgroup.kill")) return Fd(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  remove_cgroup(path);
  return {};
}

std::vector<pid_t> cgroup_members(const std::string& path) {
  std::vector<pid_t> members;
  for (const std::string& word : split_words(read_file(path + "/cgroup.procs").value_or(""))) {
    members.push_back(parse_number<pid_t>(word).value_or(0));
  }
  return members;
}

void freeze_cgroup(const std::string& path, bool frozen) { set_switch(path + "/cgroup.freeze", frozen); }

void kill_cgroup(const std::string& path) { set_switch(path + "/cgroup.kill", true); }

void remove_cgroup(const std::string& path) {
  rmdir(path.c_str());
  rmdir(parent_of(path).c_str());
}

}  // namespace nightjar

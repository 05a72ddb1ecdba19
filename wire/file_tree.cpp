#include "wire/file_tree.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <boost/filesystem.hpp>
#include <climits>
#include <vector>

#include "core/limits.hpp"
#include "core/staging.hpp"
#include "core/text.hpp"

namespace nightjar {
namespace {

namespace fs = boost::filesystem;

class Walk {
 public:
  Walk(const std::string& root, Links links, const std::function<bool(const TreeEntry&)>& visit)
      : root_(root), links_(links), visit_(visit) {}

  void step(int parent, const std::string& leaf, const std::string& path, std::size_t depth) {
    if (depth > limits::folder_depth || ++entries_ > limits::bundle_entries) {
      throw std::runtime_error(formatted("{} has more than {} files, or more than {} levels of folders", cited(root_),
                                         limits::bundle_entries, limits::folder_depth));
    }
    TreeEntry entry{path, parent, leaf};
    if (fstatat(parent, leaf.c_str(), &entry.status, AT_SYMLINK_NOFOLLOW) < 0) {
      if (errno == ENOENT && !path.empty()) return;
      fail(path);
    }
    if (S_ISLNK(entry.status.st_mode)) resolve(entry);
    if (!visit_(entry) || !S_ISDIR(entry.status.st_mode)) return;

    const int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC | (entry.is_followed ? 0 : O_NOFOLLOW);
    const int opened = openat(parent, leaf.c_str(), flags);
    if (opened < 0 && errno == ENOENT) return;
    const std::unique_ptr<DIR, int (*)(DIR*)> folder(opened < 0 ? nullptr : fdopendir(opened), closedir);
    if (!folder) fail(path);
    std::vector<std::string> names;
    while (const dirent* each = readdir(folder.get())) names.emplace_back(each->d_name);
    std::ranges::sort(names);
    for (const std::string& name : names) {
      if (name != "." && name != "..")
        step(dirfd(folder.get()), name, path.empty() ? name : path + '/' + name, depth + 1);
    }
  }

 private:
  void resolve(TreeEntry& entry) const {
    entry.link.resize(PATH_MAX);
    entry.link.resize(static_cast<std::size_t>(
        std::max<ssize_t>(0, readlinkat(entry.parent, entry.leaf.c_str(), entry.link.data(), PATH_MAX))));
    if (links_ == Links::kept || is_inner_link(entry.path, entry.link)) return;
    if (fstatat(entry.parent, entry.leaf.c_str(), &entry.status, 0) < 0) fail(entry.path);
    entry.link.clear();
    entry.is_followed = true;
  }

  [[noreturn]] void fail(const std::string& path) const {
    throw_errno("cannot read " + printable(path.empty() ? root_ : root_ + '/' + path));
  }

  const std::string& root_;
  Links links_;
  const std::function<bool(const TreeEntry&)>& visit_;
  std::size_t entries_ = 0;
};

void open_up(const fs::path& path) {
  boost::system::error_code error;
  if (!fs::is_directory(fs::symlink_status(path, error))) return;
  fs::permissions(path, fs::owner_all, error);
  for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator(); entry.increment(error)) {
    open_up(entry->path());
  }
}

}  // namespace

Fd TreeEntry::open() const {
  const int flags = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | (is_followed ? 0 : O_NOFOLLOW);
  return Fd(checked(openat(parent, leaf.c_str(), flags), "cannot read " + printable(path.empty() ? leaf : path)));
}

void walk_tree(const std::string& root, Links links, const std::function<bool(const TreeEntry&)>& visit) {
  Walk(root, links, visit).step(AT_FDCWD, root, "", 0);
}

Fd open_parent(int root, std::string_view path, mode_t mode) {
  Fd folder(checked(fcntl(root, F_DUPFD_CLOEXEC, 0), "dup"));
  auto parts = split(path, '/');
  parts.pop_back();
  for (const auto part : parts) {
    const std::string name(part);
    mkdirat(folder.get(), name.c_str(), mode);
    folder = Fd(checked(openat(folder.get(), name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC),
                        "cannot make the folder of " + printable(path)));
  }
  return folder;
}

bool remove_tree(const std::string& path) {
  boost::system::error_code error;
  fs::remove_all(path, error);
  // Permissions never stop root, which therefore never walks by name through what a user could swap for a link.
  if (error && geteuid() != 0) {
    open_up(path);
    fs::remove_all(path, error);
  }
  return !error;
}

}  // namespace nightjar

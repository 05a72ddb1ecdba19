#pragma once

// Walking and making folders by descriptor, so that a link which a task has planted leads nowhere.

#include <sys/stat.h>

#include <functional>
#include <string>

#include "wire/posix.hpp"

namespace nightjar {

struct TreeEntry {
  std::string path;  // Within the tree. Empty for its root.
  int parent;
  std::string leaf;
  struct stat status;
  std::string link;  // Its target, if it is one.
  bool is_followed;  // It stands for what a link led to.

  // A regular file, for reading.
  [[nodiscard]] Fd open() const;
};

enum class Links : std::uint8_t {
  kept,
  followed_outward,  // Those that leave the tree, and the root.
};

// Visits each entry, in order of name, and goes into a folder if the visitor says so. What vanishes meanwhile is passed
// over. Throws std::runtime_error, also for a tree that is too deep or too large.
void walk_tree(const std::string& root, Links links, const std::function<bool(const TreeEntry&)>& visit);

// Opens the folder that holds an inner path, making what is missing, and following no link.
[[nodiscard]] Fd open_parent(int root, std::string_view path, mode_t mode);

[[nodiscard]] inline std::string leaf_of(std::string_view path) {
  return std::string(path.substr(path.rfind('/') + 1));
}

// Follows no links, and gets past folders that a task made unreadable. Says whether all of it is gone.
bool remove_tree(const std::string& path);

class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::string& prefix) : path_(prefix + "XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw_errno("cannot create " + path_);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { remove_tree(path_); }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace nightjar

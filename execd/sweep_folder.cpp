#include "execd/sweep_folder.hpp"

#include <fcntl.h>

#include <algorithm>

#include "core/limits.hpp"
#include "core/placeholders.hpp"
#include "core/staging.hpp"
#include "core/text.hpp"
#include "execd/rights.hpp"
#include "wire/file_tree.hpp"

namespace nightjar {
namespace {

bool is_unchanged(const struct stat& before, const struct stat& now) {
  return before.st_ino == now.st_ino && before.st_mode == now.st_mode &&
         (S_ISDIR(now.st_mode) || (before.st_size == now.st_size && before.st_mtim.tv_sec == now.st_mtim.tv_sec &&
                                   before.st_mtim.tv_nsec == now.st_mtim.tv_nsec));
}

void hand_over(const std::string& path, const shepherd::Launch& launch) {
  if (geteuid() == 0) checked(chown(path.c_str(), launch.uid(), launch.gid()), path);
}

// The daemon's own, which the task's account may pass through.
void make_passage(const std::string& path) {
  if (mkdir(path.c_str(), 0711) == 0) return void(checked(chmod(path.c_str(), 0711), path));
  if (errno != EEXIST) throw_errno(path);
}

}  // namespace

std::string folder_of_point(const std::string& task_folder, TaskNumber task) {
  return formatted("{}/task{}", task_folder, task);
}

SweepFolder::SweepFolder(const shepherd::Launch& first, bool is_chunk) : path_(first.task_folder()) {
  const WithRightsOf rights(first);
  const Fd files = open_file(path_ + "/files", O_PATH | O_DIRECTORY);
  for (const std::string& name : first.templates()) {
    const std::string what = "can't read the template " + cited(name);
    const Fd parent = open_parent(files.get(), name, 0755);
    const Fd file(checked(openat(parent.get(), leaf_of(name).c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK), what));
    struct stat status{};
    checked(fstat(file.get(), &status), what);
    if (!S_ISREG(status.st_mode) || static_cast<std::size_t>(status.st_size) > limits::template_bytes)
      throw std::runtime_error(what + ": it is no file, or is too large");
    templates_.push_back({name, read_all(file.get(), limits::template_bytes), (status.st_mode & 0755U) | S_IWUSR});
    checked(unlinkat(parent.get(), leaf_of(name).c_str(), 0), what);
  }
  if (is_chunk)
    walk_tree(path_ + "/files", Links::kept,
              [&](const TreeEntry& entry) { return inputs_[entry.path] = entry.status, true; });
}

void SweepFolder::fill_templates(const shepherd::Launch& launch) const {
  if (templates_.empty()) return;
  std::map<std::string_view, std::string_view> values;
  for (const std::string_view entry : launch.environment())
    values[entry.substr(0, entry.find('='))] = entry.substr(entry.find('=') + 1);
  const WithRightsOf rights(launch);
  const Fd files = open_file(path_ + "/files", O_PATH | O_DIRECTORY);
  for (const Template& each : templates_) {
    std::size_t added = 0;
    const std::string text = fill_placeholders(each.text, [&](std::string_view name, std::size_t) {
      const auto found = values.find(name);
      if (found == values.end())
        throw std::runtime_error(formatted("{} has no value for {}", cited(each.name), cited(name)));
      if ((added += found->second.size()) > limits::template_bytes)
        throw std::runtime_error(cited(each.name) + " is too large once it is filled in");
      return found->second;
    });
    const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    const Fd file(
        checked(openat(open_parent(files.get(), each.name, 0755).get(), leaf_of(each.name).c_str(), flags, each.mode),
                "can't write " + cited(each.name)));
    write_all(file.get(), text);
  }
}

bool SweepFolder::clear_after(const shepherd::Launch& launch) const {
  const std::string own = folder_of_point(path_, launch.id().task());
  for (const char* stream : {"/stdout", "/stderr"}) {
    if (struct stat status{}; stat((path_ + stream).c_str(), &status) == 0 && status.st_size == 0) continue;
    make_passage(own);
    checked(rename((path_ + stream).c_str(), (own + stream).c_str()), own);
    std::ignore = open_file(path_ + stream, O_WRONLY | O_CREAT);
    hand_over(path_ + stream, launch);
  }
  Fd kept;
  if (!launch.outputs().empty()) {
    make_passage(own);
    checked(mkdir((own + "/files").c_str(), 0700), own);
    hand_over(own + "/files", launch);
    kept = open_file(own + "/files", O_PATH | O_DIRECTORY);
  }

  const WithRightsOf rights(launch);
  std::size_t unchanged = 0;
  bool is_clear = true;
  walk_tree(path_ + "/files", Links::kept, [&](const TreeEntry& entry) {
    const auto input = inputs_.find(entry.path);
    const bool is_folder = S_ISDIR(entry.status.st_mode);
    if (input != inputs_.end() && is_unchanged(input->second, entry.status)) return ++unchanged, true;
    if (input != inputs_.end() && is_folder) return true;
    const auto wants = [&](const std::string& glob) {
      return is_covered(glob, entry.path) || (is_folder && may_hold_match(glob, entry.path));
    };
    if (std::ranges::none_of(launch.outputs(), wants)) {
      is_clear = remove_tree(path_ + "/files/" + entry.path) && is_clear;
    } else {
      if (is_folder)
        fchmodat(entry.parent, entry.leaf.c_str(), entry.status.st_mode | S_IWUSR, 0);  // Or it cannot move.
      checked(renameat(entry.parent, entry.leaf.c_str(), open_parent(kept.get(), entry.path, 0755).get(),
                       entry.leaf.c_str()),
              "cannot keep " + cited(entry.path));
    }
    return false;
  });
  return is_clear && unchanged == inputs_.size();
}

}  // namespace nightjar

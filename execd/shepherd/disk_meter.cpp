#include "execd/shepherd/disk_meter.hpp"

#include <fcntl.h>

#include <boost/filesystem.hpp>
#include <set>

#include "core/text.hpp"
#include "wire/file_tree.hpp"

namespace nightjar {
namespace {

namespace fs = boost::filesystem;

Bytes size_on_disk(const struct stat& status) { return std::max<Bytes>(1, status.st_blocks) * 512; }

void add_unnamed_files(const std::vector<ProcessInfo>& processes, DiskMeter::Reading& reading) {
  std::set<std::pair<dev_t, ino_t>> seen;
  for (const ProcessInfo& process : processes) {
    boost::system::error_code gone;
    for (fs::directory_iterator file(formatted("/proc/{}/fd", process.pid), gone);
         !gone && file != fs::directory_iterator(); file.increment(gone)) {
      struct stat status{};
      if (stat(file->path().c_str(), &status) < 0 || !S_ISREG(status.st_mode) || status.st_nlink > 0 ||
          !seen.emplace(status.st_dev, status.st_ino).second) {
        continue;
      }
      (fs::read_symlink(file->path(), gone).string().starts_with("/memfd:") ? reading.in_memory : reading.on_disk) +=
          size_on_disk(status);
    }
  }
}

}  // namespace

DiskMeter::Reading DiskMeter::sample(std::initializer_list<std::string> folders,
                                     const std::vector<ProcessInfo>& processes, uid_t owner) {
  const Duration began = since_boot();
  if (began < next_) return last_;
  last_ = {};
  add_unnamed_files(processes, last_);
  try {
    for (const std::string& folder : folders) {
      walk_tree(folder, Links::kept, [&](const TreeEntry& entry) {
        const mode_t mode = entry.status.st_mode;
        if (entry.status.st_uid == owner) last_.on_disk += size_on_disk(entry.status);
        // Without root, a folder that the task has closed could not be counted.
        if (S_ISDIR(mode) && (mode & 0500) != 0500 && geteuid() != 0)
          fchmodat(entry.parent, entry.leaf.c_str(), mode | 0500, AT_SYMLINK_NOFOLLOW);
        return true;
      });
    }
  } catch (const std::system_error&) {
    return last_;  // A folder changed under it, most likely.
  } catch (const std::runtime_error&) {
    last_.on_disk = INT64_MAX;  // Too deep or too many to count.
  }
  next_ = began + 50 * (since_boot() - began);
  return last_;
}

}  // namespace nightjar

#include "execd/shepherd/disk_meter.hpp"

#include "wire/file_tree.hpp"

namespace nightjar {

Bytes DiskMeter::sample(std::initializer_list<std::string> folders, uid_t owner) {
  constexpr Bytes block_bytes = 512;
  const Duration began = since_boot();
  if (began < next_) return bytes_;
  bytes_ = 0;
  try {
    for (const std::string& folder : folders) {
      walk_tree(folder, Links::kept, [&](const TreeEntry& entry) {
        if (entry.status.st_uid == owner) bytes_ += std::max<Bytes>(1, entry.status.st_blocks) * block_bytes;
        return true;
      });
    }
  } catch (const std::system_error&) {
    return bytes_;  // A folder changed under it, most likely.
  } catch (const std::runtime_error&) {
    bytes_ = INT64_MAX;  // Too deep or too many to count.
  }
  next_ = began + 50 * (since_boot() - began);
  return bytes_;
}

}  // namespace nightjar

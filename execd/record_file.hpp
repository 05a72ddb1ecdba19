#pragma once

// A shepherd's record on disk: a CRC-32, a length and a shepherd::Record, rewritten in place. The space is reserved
// when the file is made, so an outcome can be kept on a full disk. Its shepherd holds a lock on it for as long as it
// lives.

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "execd/shepherd.pb.h"
#include "wire/cluster_folder.hpp"
#include "wire/posix.hpp"

namespace nightjar {

struct ShepherdFiles {
  std::string record;
  std::string socket;

  ShepherdFiles(const ClusterFolder& folder, const std::string& name);
};

[[nodiscard]] std::vector<std::string> shepherd_names(const ClusterFolder& folder);

[[nodiscard]] Fd create_record_file(const std::string& path);
[[nodiscard]] bool reserve_record(int file, std::size_t bytes_so_far);  // For one more outcome.
void write_record(int file, const shepherd::Record& record);
// Empty if nothing was written, or if a power cut tore it.
[[nodiscard]] shepherd::Record read_record(const std::string& path);
[[nodiscard]] std::optional<pid_t> record_holder(const std::string& path);

}  // namespace nightjar

#pragma once

#include <cstdint>
#include <string>

#include "wire/cluster_folder.hpp"
#include "wire/posix.hpp"

namespace nightjar {

// What `nightjar up` remembers, and the daemons read when they start.
struct Settings {
  std::string host;
  std::uint32_t slots = 0;
  std::string scratch;
  std::string database;  // Empty for the private one.
};

// Throws std::runtime_error, naming the file and line.
[[nodiscard]] Settings load_settings(const ClusterFolder& folder);
void save_settings(const ClusterFolder& folder, const Settings& settings);

// A connection string, valid in this process, and across exec, for as long as the object lives.
class DatabaseAddress {
 public:
  DatabaseAddress(const ClusterFolder& folder, const Settings& settings);
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  Fd socket_folder_;
  std::string text_;
};

}  // namespace nightjar

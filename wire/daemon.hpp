#pragma once

// What schedd and execd have in common: their command line, their lock and their log.

#include <functional>
#include <stdexcept>
#include <string>

#include "wire/cluster_folder.hpp"

namespace nightjar {

// The exit status of a daemon that would fail in the same way if started again.
inline constexpr int exit_for_good = 3;
inline constexpr int exit_name_taken = 4;

class NameTaken : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Runs `body` as the cluster's only `part`. Daemons have no orderly shutdown: being killed is the way that they stop.
int daemon_main(int argc, char** argv, const std::string& part, const std::function<void(const ClusterFolder&)>& body);

// Each line of a log is a JSON object. Fields that are empty are left out.
using LogFields = std::initializer_list<std::pair<std::string_view, std::string_view>>;
void log_info(const std::string& message, LogFields fields = {});
void log_warning(const std::string& message);
// The daemon's own log is rotated anyway. To be called while the daemon still has its privileges.
void rotate_too(const std::string& path);
// For a person. Any other line is returned as it is.
[[nodiscard]] std::string readable_log_line(std::string_view line);

}  // namespace nightjar

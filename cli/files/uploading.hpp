#pragma once

#include "cli/client/connection.hpp"
#include "wire/transfer.hpp"

namespace nightjar {

// The store may take a while over a large file's last piece.
inline constexpr Duration patience_for_files = std::chrono::minutes(5);

[[nodiscard]] AskStore store_behind(Connection& connection);

// Files that are unchanged since an earlier upload are not read again, and one that was cut off carries on.
[[nodiscard]] Bundle upload_tree(Connection& connection, const std::string& path);
// Unless it has been, or comes from an earlier step.
void upload_input(Connection& connection, Input& input, const JobSpec& spec);

// FILE=NAME may have been one path all along, such as lr=0.1/data.
void rejoin_path(Input& input, const JobSpec& spec);

}  // namespace nightjar

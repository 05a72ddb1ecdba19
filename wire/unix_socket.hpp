#pragma once

// Unix sockets at paths of any length. A path that starts with @ is a name in the abstract namespace.

#include <string>

#include "core/job.pb.h"
#include "wire/posix.hpp"

namespace nightjar {

// An invalid descriptor, with errno set, if it cannot connect. It never waits for a listener that is behind.
[[nodiscard]] Fd connect_to(const std::string& path);
// Replaces any socket that is there.
[[nodiscard]] Fd listen_at(const std::string& path, mode_t mode);

struct Peer {
  pid_t pid = 0;
  Identity identity;  // Numbers only.
};

// As the kernel vouches.
[[nodiscard]] Peer peer_of(int socket);

// A short path for an open folder, which fits in a socket's address however long the real one is.
[[nodiscard]] std::string short_path(const Fd& folder);

}  // namespace nightjar

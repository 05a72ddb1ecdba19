#pragma once

// qrsh's end of a session: its own streams, joined to a command on any host.

#include <optional>

#include "wire/client.pb.h"
#include "wire/cluster_folder.hpp"
#include "wire/posix.hpp"
#include "wire/session.pb.h"

namespace nightjar {

struct SessionPlan {
  wire::Attach attach;
  wire::SessionStart start;
  bool on_terminal = false;
  bool with_input = true;
};

// The command's exit status. Nothing if it has gone without one, or `termination` became readable. Throws InputError if
// there is no such task to reach.
[[nodiscard]] std::optional<int> run_session(const ClusterFolder& folder, SessionPlan plan, const Fd& termination);

}  // namespace nightjar

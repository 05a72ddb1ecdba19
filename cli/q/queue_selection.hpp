#pragma once

// Choosing queue instances, and showing them: shared by qstat, qselect and qhost.

#include <string>

#include "cli/q/arguments.hpp"

namespace nightjar {

inline constexpr std::string_view queue_selection_help = R"(  -q QUEUES                  only these queues
  -l NAME=VALUE,...          only queues that could meet this request
  -pe NAMES                  only with one of these parallel environments
  -U USERS                   only queues that these users may use
  -qs LETTERS                only queues in one of these states
)";

struct QueueSelection {
  Inspect filter;
  std::string states;

  [[nodiscard]] bool take_option(Arguments& arguments);
  [[nodiscard]] bool is_given() const { return filter.ByteSizeLong() > 0 || !states.empty(); }
  [[nodiscard]] ClusterView view(Connection& connection) const;
};

[[nodiscard]] std::string name_of(const QueueInstance& instance);
[[nodiscard]] const HostView& host_of(const ClusterView& view, const QueueInstance& instance);
// "0/2/8": reserved, used and total.
[[nodiscard]] std::string slots_text(const QueueInstance& instance);
// "-NA-" for a host that is away.
[[nodiscard]] std::string load_text(const HostView& host);
// The host's resources whose names are in the comma list; all, if that is empty.
[[nodiscard]] std::vector<Pair> resources_named(const HostView& host, const std::string& list);

}  // namespace nightjar

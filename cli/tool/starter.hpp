#pragma once

// What `up` and `join` have in common.

#include <optional>
#include <vector>

#include "cli/tool/invocation.hpp"
#include "wire/accounts.hpp"
#include "wire/client.pb.h"
#include "wire/settings.hpp"

namespace nightjar {

[[nodiscard]] std::vector<ToolOption> host_options();
[[nodiscard]] Settings first_settings();
// Throws InputError.
[[nodiscard]] Settings with_host_options(Settings settings, const Invocation& invocation);

// Saves them, and stops the daemons that they concern. Running tasks survive that.
void apply_settings(const ClusterFolder& folder, const Settings& before, const Settings& after);

// Starts what is not running, until this host is connected to the leader. Throws NameTaken, or std::runtime_error.
wire::ClusterStatus start_parts(const ClusterFolder& folder, const Settings& settings,
                                const std::optional<Account>& account);

void say_how_to_use(const ClusterFolder& folder);

}  // namespace nightjar

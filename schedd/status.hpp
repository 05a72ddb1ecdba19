#pragma once

#include <string>

#include "schedd/host_links.hpp"

namespace nightjar {

// `own_host` is where this scheduler runs.
void answer_status(Leader& leader, const HostLinks& hosts, const std::string& own_host, const ClientRef& client);

}  // namespace nightjar

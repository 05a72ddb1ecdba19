#pragma once

#include "schedd/host_links.hpp"

namespace nightjar {

struct Whoami {
  std::string host;
  std::string url;
};

void answer_status(Leader& leader, const HostLinks& hosts, const Whoami& self, const std::shared_ptr<Client>& client,
                   const wire::Status& request);

}  // namespace nightjar

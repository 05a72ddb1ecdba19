#pragma once

#include "wire/cluster_folder.hpp"

namespace nightjar {

// Ends every process of the cluster, tasks included. The caller holds the management lock.
void stop_cluster(const ClusterFolder& folder);

[[nodiscard]] std::size_t tasks_on_this_host(const ClusterFolder& folder);

}  // namespace nightjar

#pragma once

#include "core/run.pb.h"
#include "wire/settings.hpp"

namespace nightjar {

[[nodiscard]] HostFacts gather_host_facts(const ClusterFolder& folder, const Settings& settings);

[[nodiscard]] HostLoad measure_load(const Settings& settings);

}  // namespace nightjar

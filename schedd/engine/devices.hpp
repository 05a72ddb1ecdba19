#pragma once

#include "schedd/engine/state.hpp"

namespace nightjar {

// Gives a new share the particular GPUs and cores that its request asks for, from those that no other has.
void assign_devices(const Request& request, const Host& host, HostShare& share);

}  // namespace nightjar

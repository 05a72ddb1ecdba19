#pragma once

// What hosts tell the engine.

#include <vector>

#include "schedd/engine/state.hpp"

namespace nightjar {

// Enters a host, new or restored, as not connected.
HostId enter_host(State& state, const HostFacts& facts);
// Brings the engine's idea of what runs on a host into line with the host's own.
HostId reconcile_host(State& state, const HostFacts& facts, const std::vector<AttemptReport>& known);
void take_report(State& state, HostId host, const AttemptReport& report);

}  // namespace nightjar

#pragma once

// What hosts tell the engine, and what it makes of their silence.

#include <string>
#include <vector>

#include "schedd/engine/state.hpp"

namespace nightjar {

// Enters a host, new or restored, as not connected.
HostId enter_host(State& state, const HostFacts& facts);
// Works out all that follows from a host's facts, its load and the policy.
void profile(State& state, Host& host, const HostFacts& facts);
// The same for facts that are new, which it also has stored.
void change_facts(State& state, Host& host, const HostFacts& facts);

// Brings the engine's idea of what runs on a host into line with the host's own.
HostId reconcile_host(State& state, HostFacts facts, const std::vector<AttemptReport>& known);
void take_report(State& state, HostId id, const AttemptReport& report);
void take_load(State& state, Host& host, HostLoad load);
void disconnect_host(State& state, Host& host);

// Orders the probes of hosts that are set aside, as they fall due.
void probe_hosts(State& state);
// Says whether it was set aside.
bool restore_host(State& state, Host& host, const std::string& actor);

}  // namespace nightjar

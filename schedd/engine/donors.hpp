#pragma once

// What the engine knows of donors. Each decides for itself when it may work, and only says so.

#include "schedd/engine/state.hpp"

namespace nightjar {

void take_availability(State& state, Host& host, Availability availability);
void withhold_for_owner(Host& host);
// It has gone out of reach, or its owner has come.
void end_spell(State& state, Host& host);

[[nodiscard]] DonorTerms terms_for(const State& state, const Host& host);
[[nodiscard]] double seconds_available(const State& state, const Host& host);

[[nodiscard]] bool may_go_to_donors(const Policy& policy, const std::vector<QueueIndex>& queues);

}  // namespace nightjar

#pragma once

// Outages that are booked ahead. On their hosts, only tasks that will end in time start.

#include <optional>
#include <string>

#include "schedd/engine/state.hpp"

namespace nightjar {

// Both throw InputError.
Notes book_maintenance(State& state, Maintenance outage);
Notes cancel_maintenance(State& state, const std::string& actor, std::uint32_t id);

void file_outages(const State& state, Host& host);
void drop_past_outages(State& state);
[[nodiscard]] Time next_end_of_outage(const State& state);

// The first that a task with this limit could run into.
[[nodiscard]] const Maintenance* outage_in_the_way(const State& state, const Host& host, std::optional<Duration> limit);
[[nodiscard]] Refusal outage_refusal(const State& state, const Host& host, std::optional<Duration> limit);
[[nodiscard]] std::string describe_outage(const State& state, const Maintenance& outage);

}  // namespace nightjar

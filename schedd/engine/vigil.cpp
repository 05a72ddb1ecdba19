#include "schedd/engine/vigil.hpp"

#include <algorithm>

#include "schedd/engine/leases.hpp"

namespace nightjar {
namespace {

using namespace std::chrono_literals;

// Then the fault is likelier to be the scheduler's own network. Donors do go off together, but never freeze for a
// lease.
bool are_all_out_of_reach(const State& state) {
  int working = 0;
  for (const Host& host : state.hosts) {
    // The scheduler's own host is within reach whatever happens to the network.
    if (host.profile.facts.slots() == 0 || host.is_local) continue;
    if (host.connected) return false;
    working += host.is_donor() ? 0 : 1;
  }
  return working > 1;
}

}  // namespace

Vigil::Pace Vigil::pace_for(const State& state) {
  constexpr std::size_t beats_a_second = 500;
  if (lease_on_offer(state) == Duration{}) return {};
  const Duration lease = state.policy->lease;
  const Duration beat = std::min<Duration>(lease / 8, 1s * (1 + state.hosts.size() / beats_a_second));
  return {beat, std::max<Duration>(4 * beat, std::min<Duration>(lease / 3, 10s))};
}

bool Vigil::review_pace(const State& state, Duration now) {
  if (const Pace wanted = pace_for(state); std::exchange(pace_, wanted) == wanted) return false;
  // Hosts that were told to be slower, or not to speak at all, have yet to hear of this.
  for (std::size_t index = 0; index < heard_at_.size(); ++index) {
    if (state.hosts[index].connected) heard_at_[index] = now;
  }
  last_sweep_ = now;
  return true;
}

bool Vigil::is_stale(const std::string& host, std::uint64_t connection) const {
  const auto last = last_connection_.find(host);
  return last != last_connection_.end() && connection < last->second;
}

void Vigil::heard(const State& state, HostId host, Duration now) {
  heard_at_.resize(state.hosts.size(), now);
  heard_at_[raw(host)] = now;
}

Vigil::Findings Vigil::sweep(const State& state, Duration now) {
  const Duration elapsed = now - std::exchange(last_sweep_, now);
  const Duration stall = std::max(Duration{}, elapsed - 2 * pace_.beat);
  const Duration excused = are_all_out_of_reach(state) ? elapsed : stall;
  heard_at_.resize(state.hosts.size(), now);
  Findings findings;
  for (const Host& host : state.hosts) {
    Duration& heard_at = heard_at_[raw(state.id_of(host))];
    heard_at = std::min(now, heard_at + (host.connected ? stall : excused));
    if (host.connected) {
      if (now - heard_at > pace_.patience) findings.silent.push_back(state.id_of(host));
    } else if (const auto wait = silence_to_outlast_lease(host);
               wait && now - heard_at > *wait && (!host.lease_ran_out || !host.attempts.empty())) {
      heard_at = now;
      findings.outlasted.push_back(state.id_of(host));
    }
  }
  return findings;
}

}  // namespace nightjar

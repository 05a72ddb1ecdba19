#include "schedd/vigil.hpp"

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

Vigil::Vigil(EventLoop& loop, Leader& leader, std::function<void(HostId)> on_silent)
    : leader_(leader), on_silent_(std::move(on_silent)), timer_(loop.timer([this] { sweep(); })) {}

wire::Terms Vigil::pace_for(const State& state) {
  constexpr std::size_t beats_a_second = 500;
  wire::Terms pace;
  if (lease_on_offer(state) == Duration{}) return pace;
  const Duration lease = state.policy->lease;
  const Duration beat = std::min<Duration>(lease / 8, 1s * (1 + state.hosts.size() / beats_a_second));
  pace.set_beat_us(beat.count());
  pace.set_patience_us(std::max<Duration>(4 * beat, std::min<Duration>(lease / 3, 10s)).count());
  return pace;
}

void Vigil::keep_pace(const wire::Terms& pace) {
  const Duration now = since_boot();
  // Hosts that were told to be slower, or not to speak at all, have yet to hear of this.
  for (std::size_t index = 0; index < heard_at_.size(); ++index) {
    if (leader_.state().hosts[index].connected) heard_at_[index] = now;
  }
  beat_ = Duration{pace.beat_us()};
  patience_ = Duration{pace.patience_us()};
  last_sweep_ = now;
  beat_ == Duration{} ? timer_->cancel() : timer_->set(beat_);
}

void Vigil::heard(HostId host) {
  const Duration now = since_boot();
  heard_at_.resize(leader_.state().hosts.size(), now);
  heard_at_[raw(host)] = now;
}

void Vigil::end() {
  timer_->cancel();
  heard_at_.clear();
}

void Vigil::sweep() {
  const State& state = leader_.state();
  const Duration now = since_boot();
  const Duration elapsed = now - std::exchange(last_sweep_, now);
  const Duration stall = std::max(Duration{}, elapsed - 2 * beat_);
  const Duration excused = are_all_out_of_reach(state) ? elapsed : stall;
  heard_at_.resize(state.hosts.size(), now);
  for (const Host& host : state.hosts) {
    Duration& heard_at = heard_at_[raw(state.id_of(host))];
    heard_at = std::min(now, heard_at + (host.connected ? stall : excused));
    if (host.connected) {
      if (now - heard_at > patience_) on_silent_(state.id_of(host));
    } else if (const auto wait = silence_to_outlast_lease(host);
               wait && now - heard_at > *wait && (!host.lease_ran_out || !host.attempts.empty())) {
      heard_at = now;
      leader_.engine().lease_ran_out(state.id_of(host), wall_clock());
    }
  }
  timer_->set(beat_);
}

}  // namespace nightjar

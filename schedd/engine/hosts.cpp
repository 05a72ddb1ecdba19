#include "schedd/engine/hosts.hpp"

#include "core/outcome.hpp"
#include "core/text.hpp"
#include "schedd/engine/attempts.hpp"
#include "schedd/engine/classes.hpp"

namespace nightjar {
namespace {

// Long enough that a broken host cannot churn through a queue, and short enough to see a repair.
constexpr Duration rest_after_fault = std::chrono::seconds(10);

// The attempt, if it is live and this host runs its script.
const LiveAttempt* attempt_led_by(const State& state, HostId host, AttemptKey key) {
  const auto found = state.attempts.find(key);
  return found != state.attempts.end() && found->second.host == host ? &found->second.live : nullptr;
}

void set_aside(State& state, Host& host, const std::string& fault) {
  if (host.fault != fault) state.log_event("host set aside", host.name(), {}, fault);
  host.fault = fault;
  host.set_aside_until = state.now + rest_after_fault;
}

}  // namespace

HostId enter_host(State& state, const HostFacts& facts) {
  const auto [entry, is_new] = state.hosts_by_name.try_emplace(facts.name(), static_cast<HostId>(state.hosts.size()));
  if (is_new) state.hosts.push_back({.profile = profile_host(*state.policy, facts)});
  return entry->second;
}

HostId reconcile_host(State& state, const HostFacts& facts, const std::vector<AttemptReport>& known) {
  const bool is_new = !state.hosts_by_name.contains(facts.name());
  const HostId id = enter_host(state, facts);
  Host& host = state.host(id);
  const bool has_forgotten = host.profile.facts.incarnation() != facts.incarnation();
  const bool has_changed = is_new || host.profile.facts.SerializeAsString() != facts.SerializeAsString();
  host.profile = profile_host(*state.policy, facts);
  if (has_changed && state.policy->queues.size() > 1) {
    for (auto& [key, request_class] : state.classes) reconsider_class(state, request_class);
  }
  host.connected = true;
  host.set_aside_until = {};
  state.effects.changes.hosts[facts.name()] = facts;
  state.effects.orders.erase(id);  // They were meant for the host as it was before.
  state.log_event("host connected", facts.name(), {}, counted(facts.slots(), "slot"));
  state.pass_due = true;

  auto unaccounted = host.attempts;
  for (const AttemptReport& report : known) {
    unaccounted.erase(key_of(report.id()));
    take_report(state, id, report);
  }
  for (const auto& [key, booked] : unaccounted) {
    const LiveAttempt* attempt = attempt_led_by(state, id, key);
    if (attempt == nullptr) continue;
    // A host writes an attempt down before starting it, so one that it neither knows nor can have forgotten never ran.
    Outcome outcome = make_outcome(NOT_DELIVERED, "", state.now);
    if (has_forgotten) {
      outcome = make_outcome(LOST, formatted("lost when the host {} restarted", facts.name()), state.now);
      outcome.set_started_us(attempt->dispatched_us());
    }
    end_attempt(state, key, std::move(outcome));
  }
  return id;
}

void take_report(State& state, HostId host, const AttemptReport& report) {
  const AttemptKey key = key_of(report.id());
  const LiveAttempt* attempt = attempt_led_by(state, host, key);
  HostOrders& orders = state.effects.orders[host];
  if (report.has_outcome()) {
    // A host repeats an outcome until told that it is recorded, so one for no live attempt is only acknowledged.
    orders.recorded.push_back(key);
    if (attempt == nullptr) return;
    if (report.outcome().ending() == HOST_FAULT) set_aside(state, state.host(host), report.outcome().cause());
    end_attempt(state, key, report.outcome());
  } else if (attempt == nullptr) {
    LiveAttempt& unwanted = orders.steers.emplace_back();
    *unwanted.mutable_id() = report.id();
    *unwanted.mutable_stop() = stop_order(DELETED, "the scheduler has given this attempt up");
  } else {
    orders.steers.push_back(*attempt);  // The last order for it may have been lost.
  }
}

}  // namespace nightjar

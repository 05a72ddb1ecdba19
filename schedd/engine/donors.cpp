#include "schedd/engine/donors.hpp"

#include <limits>

#include "policies/forecast.hpp"

namespace nightjar {
namespace {

// Enough for the same day of last week, with an owner who comes and goes a dozen times a day.
constexpr int remembered_changes = 128;

bool is_in_spell(const Host& host) { return host.membership.spells_us_size() % 2 == 1; }

void note_change(State& state, Host& host) {
  auto& changes = *host.membership.mutable_spells_us();
  if (changes.size() > remembered_changes) changes.erase(changes.begin(), changes.begin() + 2);
  changes.Add(micros(state.now));
  state.effects.changes.memberships[host.name()] = host.membership;
}

}  // namespace

void take_availability(State& state, Host& host, Availability availability) {
  if (!host.is_donor()) return;
  const Availability before = std::exchange(host.availability, std::move(availability));
  withhold_for_owner(host);
  state.pass_due = true;
  if (host.is_in_use()) {
    if (before.slots() > 0 || before.reason().empty())
      state.log_host_event("host in use", "", host, host.availability.reason());
    return end_spell(state, host);
  }
  if (before.slots() > 0) return;
  state.log_host_event("host idle", "", host, {});
  if (!is_in_spell(host)) note_change(state, host);
  const auto& changes = host.membership.spells_us();
  host.predicted_end = predict_end_of_spell({changes.data(), static_cast<std::size_t>(changes.size())});
}

void withhold_for_owner(Host& host) {
  host.withheld = {};
  if (!host.is_donor()) return;
  const Amounts& all = host.profile.capacity;
  const auto memory = std::min(host.availability.memory_bytes(), static_cast<std::uint64_t>(all.memory()));
  host.withheld.set(Amounts::slots_at, std::max<std::int64_t>(0, all.slots() - host.availability.slots()));
  host.withheld.set(Amounts::memory_at, all.memory() - static_cast<Bytes>(memory));
}

void end_spell(State& state, Host& host) {
  if (is_in_spell(host)) note_change(state, host);
}

DonorTerms terms_for(const State& state, const Host& host) {
  if (!host.profile.donor_group) return {};
  const Group& group = state.policy->groups[*host.profile.donor_group];
  const DonorRules& rules = group.donor.value();
  DonorTerms terms = rules.terms;
  terms.set_group(group.name);
  *terms.mutable_caps() = rules.caps.on(host.profile.facts);
  for (const auto& [window, caps] : rules.during) {
    if (!state.windows[window].is_open()) continue;
    *terms.mutable_relaxed_caps() = caps.on(host.profile.facts);
    terms.set_relaxed_for_us(
        (std::min<Time>(state.windows[window].next_flip(), state.now + std::chrono::years(10)) - state.now).count());
    break;
  }
  return terms;
}

double seconds_available(const State& state, const Host& host) {
  if (!host.is_donor() || !is_in_spell(host)) return std::numeric_limits<double>::infinity();
  return std::max(
      0.0, seconds(time_left_in_spell(time_of(*host.membership.spells_us().rbegin()), host.predicted_end, state.now)));
}

bool may_go_to_donors(const Policy& policy, const std::vector<QueueIndex>& queues) {
  const auto is_for_donors = [&](GroupIndex group) { return policy.groups[group].donor.has_value(); };
  return std::ranges::any_of(queues, [&](QueueIndex queue) {
    return std::ranges::any_of(policy.queues[queue].groups, is_for_donors) ||
           std::ranges::any_of(policy.queues[queue].borrow, is_for_donors);
  });
}

}  // namespace nightjar

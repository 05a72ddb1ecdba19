#include "schedd/engine/maintenance.hpp"

#include <algorithm>

#include "core/limits.hpp"
#include "schedd/engine/booking.hpp"
#include "schedd/engine/membership.hpp"

namespace nightjar {
namespace {

void file_all(State& state) {
  for (Host& host : state.hosts) file_outages(state, host);
  state.pass_due = true;
}

void drop(State& state, std::uint32_t id) {
  state.maintenance.erase(id);
  state.effects.changes.maintenance[std::to_string(id)].reset();
  file_all(state);
}

}  // namespace

Notes book_maintenance(State& state, Maintenance outage) {
  const auto hosts = hosts_named(state, outage.hosts());
  if (outage.until_us() <= outage.from_us()) throw InputError("--until must be later than --from");
  if (time_of(outage.until_us()) <= state.now) throw InputError("--until is in the past");
  if (outage.reason().size() > limits::name_bytes) throw InputError("the reason is too long");
  if (state.maintenance.size() >= limits::policy_entries)
    throw InputError(formatted("there may be at most {} outages booked", limits::policy_entries));

  outage.set_id(state.maintenance.empty() ? 1 : state.maintenance.rbegin()->first + 1);
  const Maintenance& booked = state.maintenance[outage.id()] = outage;
  state.effects.changes.maintenance[std::to_string(booked.id())] = booked;
  file_all(state);
  std::set<AttemptKey> in_the_way;
  for (const Host* host : hosts) {
    state.log_host_event("maintenance booked", booked.booked_by(), *host, describe_outage(state, booked));
    for (const auto& [key, attempt] : host->attempts) {
      if (attempt->live.runtime_limit_us() == 0 || planned_end(state, *attempt) > time_of(booked.from_us()))
        in_the_way.insert(key);
    }
  }
  Notes notes;
  notes.add_lines(formatted("Booked {}, for {}.", describe_outage(state, booked), counted(hosts.size(), "host")));
  notes.add_lines("Until then, only tasks with a run-time limit that ends in time start there.");
  if (!in_the_way.empty())
    notes.add_lines(
        formatted("{} may still be running then, and will not be stopped.", counted(in_the_way.size(), "task")));
  return notes;
}

Notes cancel_maintenance(State& state, const std::string& actor, std::uint32_t id) {
  const auto found = state.maintenance.find(id);
  if (found == state.maintenance.end())
    throw InputError(formatted("there is no maintenance {}; see `nightjar maintenance list`", id));
  Notes notes;
  notes.add_lines(formatted("Cancelled {}.", describe_outage(state, found->second)));
  state.log_event("maintenance cancelled", actor, {}, describe_outage(state, found->second));
  drop(state, id);
  return notes;
}

void file_outages(const State& state, Host& host) {
  host.outages.clear();
  for (const auto& [id, outage] : state.maintenance) {
    if (names_host(*state.policy, outage.hosts(), host.profile)) host.outages.push_back(&outage);
  }
  std::ranges::stable_sort(host.outages, {}, &Maintenance::from_us);
}

void drop_past_outages(State& state) {
  const auto is_past = [&](const auto& entry) { return time_of(entry.second.until_us()) <= state.now; };
  for (auto past = state.maintenance.end();
       (past = std::ranges::find_if(state.maintenance, is_past)) != state.maintenance.end();) {
    drop(state, std::uint32_t{past->first});
  }
}

Time next_end_of_outage(const State& state) {
  Time next = never;
  for (const auto& [id, outage] : state.maintenance) next = std::min(next, time_of(outage.until_us()));
  return next;
}

const Maintenance* outage_in_the_way(const State& state, const Host& host, std::optional<Duration> limit) {
  if (host.outages.empty()) return nullptr;
  const Time from = time_of(host.outages.front()->from_us());
  return limit && from > state.now && state.now + *limit <= from ? nullptr : host.outages.front();
}

Refusal outage_refusal(const State& state, const Host& host, std::optional<Duration> limit) {
  const Maintenance& outage = *host.outages.front();
  Refusal refusal = make_refusal(Refusal::MAINTENANCE, std::to_string(outage.id()), {}, {}, host.name());
  if (time_of(outage.from_us()) > state.now)
    refusal.set_wanted(limit ? "with its limit of " + format_duration(*limit) : "with no h_rt");
  refusal.set_detail(describe_outage(state, outage));
  refusal.set_until_us(outage.until_us());
  return refusal;
}

std::string describe_outage(const State& state, const Maintenance& outage) {
  return formatted("maintenance {}{}, from {} until {}", outage.id(),
                   outage.reason().empty() ? "" : " (" + printable(outage.reason()) + ')',
                   state.policy->time_text(time_of(outage.from_us())),
                   state.policy->time_text(time_of(outage.until_us())));
}

}  // namespace nightjar

#include "schedd/engine/explain.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "schedd/engine/jobs.hpp"

namespace nightjar {
namespace {

Refusal on_host(Refusal refusal, const Host& host) {
  refusal.set_host(host.facts.name());
  return refusal;
}

Refusal waiting_for_predecessors(const State& state, const Job& job) {
  const auto ids = unfinished_predecessors(state, job);
  // One in error is the one that needs a person.
  const auto parked = std::ranges::find_if(ids, [&](JobId id) { return state.jobs.at(id).in_error > 0; });
  const Job& named = state.jobs.at(parked != ids.end() ? *parked : ids.front());
  return make_refusal(Refusal::DEPENDENCY, std::to_string(raw(named.id)), std::to_string(ids.size()),
                      named.in_error > 0 ? summary_of(state, named).trouble() : "");
}

std::optional<Refusal> waiting_for_room(const State& state, const Job& job) {
  const Demand& demand = job.demand();
  std::optional<Refusal> away;
  const Host* roomiest = nullptr;
  for (const Host& host : state.hosts) {
    if (unsuitability(demand, default_queue, host.facts)) continue;
    if (!host.is_usable(state.now)) {
      away = on_host(make_refusal(Refusal::HOST_AWAY, {}, {}, host.connected ? host.fault : ""), host);
    } else if (slots_within(demand, host.free()) > 0) {
      return on_host(make_refusal(Refusal::RESERVED), host);
    } else if (roomiest == nullptr || host.free().slots > roomiest->free().slots) {
      roomiest = &host;
    }
  }
  return roomiest != nullptr ? on_host(shortage(Refusal::BUSY, demand, roomiest->free()), *roomiest) : away;
}

}  // namespace

std::vector<JobId> unfinished_predecessors(const State& state, const Job& job) {
  std::vector<JobId> ids;
  if (job.unfinished_predecessors == 0) return ids;
  const JobRecord record = job.record();
  for (const Dependency& dependency : record.dependencies()) {
    const JobId id{dependency.job()};
    if (state.jobs.contains(id) && (ids.empty() || ids.back() != id)) ids.push_back(id);
  }
  return ids;
}

std::optional<Refusal> why_never(const State& state, const Demand& demand) {
  std::optional<Refusal> nearest = make_refusal(Refusal::NO_HOSTS);
  for (const Host& host : state.hosts) {
    if (host.facts.slots() == 0) continue;
    const auto refusal = unsuitability(demand, default_queue, host.facts);
    if (!refusal) return std::nullopt;
    if (nearest->rule() != Refusal::TOO_LARGE) nearest = on_host(*refusal, host);
  }
  return nearest;
}

std::optional<Refusal> why_waiting(const State& state, const Job& job) {
  if (job.in_error > 0) {
    return make_refusal(Refusal::IN_ERROR, std::to_string(raw(job.id)), {}, summary_of(state, job).trouble());
  }
  if (job.waiting.empty()) return std::nullopt;
  if (!job.waiting.first_outside(job.held)) return make_refusal(Refusal::HELD, std::to_string(raw(job.id)));
  if (job.unfinished_predecessors > 0) return waiting_for_predecessors(state, job);
  if (job.start_after > state.now) return make_refusal(Refusal::START_TIME, {}, format_local_time(job.start_after));
  if (!job.place_in_class) return make_refusal(Refusal::TASK_LIMIT, {}, {}, std::to_string(job.max_running));
  if (state.stopping) return make_refusal(Refusal::STOPPING);
  if (auto refusal = why_never(state, job.demand())) return refusal;
  return waiting_for_room(state, job);
}

}  // namespace nightjar

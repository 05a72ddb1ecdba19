#include "schedd/engine/classes.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "policies/routing.hpp"

namespace nightjar {
namespace {

// Usage is read this far ahead, so that one pass does not hand every free slot to whoever was a little behind.
constexpr Duration look_ahead = std::chrono::minutes(10);

bool is_ready(const State& state, const Job& job) {
  return job.unfinished_predecessors == 0 && job.start_after <= state.now &&
         (job.max_running == 0 || job.running < job.max_running) && job.waiting.first_outside(job.barred()).has_value();
}

double epoch_seconds(Time time) { return seconds(time.time_since_epoch()); }

}  // namespace

std::vector<QueueIndex> queues_for(const Policy& policy, const std::vector<Host>& hosts, const Request& request) {
  return route(policy, request, [&](QueueIndex queue) {
    return !outlasts_window(request, policy.queues[queue]) && std::ranges::any_of(hosts, [&](const Host& host) {
      return host.profile.access[queue] != Access::none && !unsuitability(policy, request, queue, host.profile);
    });
  });
}

std::vector<QueueIndex> queues_for_accepted(const Policy& policy, const std::vector<Host>& hosts,
                                            const Request& request) {
  try {
    return queues_for(policy, hosts, request);
  } catch (const InputError&) {
    const auto is_named = [&](const Queue& queue) {
      return !request.demand.queues.empty() && names_queue(request.demand.queues[0], queue.name);
    };
    return {static_cast<QueueIndex>(std::ranges::find_if(policy.queues, is_named) - policy.queues.begin()) %
            policy.queues.size()};
  }
}

void join_class(State& state, Job& job, const Needs& needs, bool expedited) {
  const auto [entry, is_new] = state.classes.try_emplace(formatted(
      "{} {}{}{}", raw(job.owner), job.is_apart() ? raw(job.id) : 0, expedited ? '!' : ' ', needs.SerializeAsString()));
  RequestClass& joined = entry->second;
  if (is_new) {
    joined = {.key = entry->first, .needs = needs, .expedited = expedited};
    joined.user = &account_of(state, false, state.user_names.at(job.owner));
    if (!needs.project().empty()) joined.project = &account_of(state, true, needs.project());
    reconsider_class(state, joined);
  }
  ++joined.members;
  joined.waiting_tasks += job.counted_as_waiting;
  job.request_class = &joined;
}

void leave_class(State& state, Job& job) {
  unfile(state, job);
  job.request_class->waiting_tasks -= job.counted_as_waiting;
  if (--job.request_class->members == 0) state.classes.erase(std::string(job.request_class->key));
  job.request_class = nullptr;
}

void count_waiting_tasks(Job& job) {
  job.request_class->waiting_tasks -= std::exchange(job.counted_as_waiting, job.waiting.size());
  job.request_class->waiting_tasks += job.counted_as_waiting;
}

void reconsider_class(State& state, RequestClass& request_class) {
  request_class.request = request_of(*state.policy, request_class.user->name, request_class.needs);
  auto queues = queues_for_accepted(*state.policy, state.hosts, request_class.request);
  if (queues == request_class.queues) return;
  const ReadyJobs ready = request_class.ready;
  for (const auto& [rank, id] : ready) unfile(state, state.jobs.at(id));
  request_class.queues = std::move(queues);
  for (const auto& [rank, id] : ready) update_readiness(state, state.jobs.at(id));
}

void unfile(State& state, Job& job) {
  if (!job.place_in_class) return;
  RequestClass& own = *job.request_class;
  own.ready.erase(*std::exchange(job.place_in_class, std::nullopt));
  state.pass_due = true;  // It may take a reservation with it.
  if (!own.ready.empty()) return;
  for (const QueueIndex queue : own.queues) state.queues[queue].ready_classes.erase(&own);
}

void update_readiness(State& state, Job& job) {
  if (!is_ready(state, job)) return unfile(state, job);
  RequestClass& own = *job.request_class;
  const QueueIndex first = own.queues.front();
  const Rank rank = state.queues[first].order->rank_among_equals(contender_of(state, job, first));
  if (job.place_in_class && (*job.place_in_class)->first == rank) return;
  if (own.ready.empty()) {
    for (const QueueIndex queue : own.queues) state.queues[queue].ready_classes.insert(&own);
  }
  const bool has_moved = job.place_in_class.has_value();
  if (has_moved) own.ready.erase(*job.place_in_class);
  job.place_in_class = own.ready.emplace_hint(own.ready.end(), rank, job.id);
  // Behind an equal that could not start, it cannot either.
  if (has_moved || *job.place_in_class == own.ready.begin() || state.room_is_promised) state.pass_due = true;
}

UsageAccount& account_of(State& state, bool is_project, const std::string& name) {
  UsageAccount& account = state.accounts[{is_project, name}];
  account.is_project = is_project;
  account.name = name;
  account.slots_by_queue.resize(state.policy->queues.size());
  if (is_project) {
    const Project* project = state.policy->find_project(name);
    account.share = project != nullptr ? project->share : 1;
  } else {
    const auto given = state.policy->user_shares.find(name);
    account.share = given != state.policy->user_shares.end() ? given->second : 1;
  }
  return account;
}

Contender contender_of(const State& state, const Job& job, QueueIndex queue) {
  const RequestClass& own = *job.request_class;
  const Duration half_life = state.policy->half_life;
  const auto usage = [&](const UsageAccount& account) {
    return account.meter.read(state.now, half_life) +
           static_cast<double>(account.meter.slots) * seconds(std::min(look_ahead, half_life));
  };
  const auto& recent = own.user->recent_run_seconds;
  return {
      .job = raw(job.id),
      .task = job.shape.number_at(job.waiting.first_outside(job.barred()).value_or(0)),
      .name = job.name.c_str(),
      .user = own.request.user.c_str(),
      .project = own.request.project.c_str(),
      .priority = job.priority,
      .slots = own.request.appetite.min_slots,
      .now = epoch_seconds(state.now),
      .submitted = epoch_seconds(job.submitted),
      .deadline = job.deadline == never ? std::numeric_limits<double>::infinity() : epoch_seconds(job.deadline),
      .requested_time = seconds(runtime_limit(own.request, state.policy->queues[queue]).value_or(Duration{})),
      .recent_time =
          recent.empty() ? 0 : std::reduce(recent.begin(), recent.end()) / static_cast<double>(recent.size()),
      .job_slots = static_cast<double>(job.slot_time.slots),
      .job_slot_time = job.slot_time.read(state.now),
      .user_slots = static_cast<double>(own.user->slots_by_queue[queue]),
      .user_usage = usage(*own.user),
      .user_share = own.user->share,
      .project_usage = own.project != nullptr ? usage(*own.project) : 0,
      .project_share = own.project != nullptr ? own.project->share : 1,
      .work_seconds = job.mean_work_seconds(),
  };
}

std::optional<Duration> guessed_run_time(const State& state, const Job& job, QueueIndex queue) {
  const double guess = state.queues[queue].order->guess_run_time(contender_of(state, job, queue));
  return guess > 0 ? std::optional(Duration{static_cast<std::int64_t>(guess * 1e6)}) : std::nullopt;
}

}  // namespace nightjar

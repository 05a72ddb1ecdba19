#include "schedd/engine/attempts.hpp"

#include <algorithm>

#include "core/outcome.hpp"
#include "policies/routing.hpp"
#include "schedd/engine/booking.hpp"
#include "schedd/engine/classes.hpp"
#include "schedd/engine/devices.hpp"
#include "schedd/engine/jobs.hpp"
#include "schedd/engine/luggage.hpp"
#include "schedd/engine/mail.hpp"
#include "schedd/engine/replicas.hpp"
#include "schedd/engine/suspicion.hpp"
#include "schedd/engine/sweeps.hpp"
#include "schedd/engine/windows.hpp"

namespace nightjar {
namespace {

enum class Fate : std::uint8_t { finish, requeue, elsewhere, vote_again, retry, park };

Fate fate_of(const Job& job, const LiveAttempt& attempt, const TaskPast& past, const Outcome& outcome) {
  switch (outcome.ending()) {
    case NOT_DELIVERED:
    case HOST_FAULT:
    case REQUEUED:
      return Fate::requeue;
    case NO_FILE:
    case NO_SHELL:
    case NO_DIRECTORY:
    case NO_ACCOUNT:
    case PROLOG_FAILED:
      return job.never_park ? Fate::finish : Fate::park;
    case LOST:
    case SHUT_DOWN:
    case EVICTED:
      if (attempt.rerunnable()) return Fate::requeue;
      if (outcome.ending() == LOST && !attempt.leased()) return Fate::finish;  // It may be running still.
      break;
    case EXITED:
      if (outcome.exit_status() == exit_to_rerun && !job.is_session) return Fate::requeue;
      if (outcome.exit_status() == exit_to_park && !job.never_park) return Fate::park;
      break;
    default:
      break;
  }
  return !is_success(outcome) && past.retries_used() < job.retries ? Fate::retry : Fate::finish;
}

bool is_stopped_as(const LiveAttempt& attempt, Ending ending) {
  return attempt.has_stop() && attempt.stop().ending() == ending;
}

// A script that asks to be rerun the moment that it starts would otherwise keep its slot from everyone behind it.
void rest_if_spinning(State& state, Job& job, const TaskPast& past, const Outcome& outcome) {
  using namespace std::chrono_literals;
  constexpr std::uint32_t free_attempts = 3;
  if (outcome.ending() != EXITED || past.attempts() <= free_attempts || wallclock(outcome) > 1s) return;
  rest_until(state, job, state.now + 100ms * (1U << std::min(past.attempts() - free_attempts, 9U)));
}

void note_run_time(Job& job, Duration run_time) {
  constexpr std::size_t remembered = 2;  // Published studies find the last two to predict best.
  auto& recent = job.request_class->user->recent_run_seconds;
  recent.push_back(seconds(run_time));
  if (recent.size() > remembered) recent.erase(recent.begin());
}

Fate judge(State& state, Job& job, const LiveAttempt& attempt, Outcome& outcome, TaskPast& past) {
  constexpr std::uint32_t most_host_faults = 3;  // Beyond that, the input is the likelier cause.
  if (is_stopped_as(attempt, DELETED)) return Fate::finish;
  if (outcome.ending() == EXITED && std::ranges::contains(attempt.application().host_faults(), outcome.exit_status()) &&
      past.host_faults() < most_host_faults) {
    outcome.mutable_cause()->append(", by which its application blames the host");
    past.set_host_faults(past.host_faults() + 1);
    exclude_host(state, job, state.host_of(attempt.shares(0)), outcome.cause());
    return attempt.rerunnable() ? Fate::elsewhere : fate_of(job, attempt, past, outcome);
  }
  if (outcome.ending() == OVER_MEMORY && attempt.rerunnable() &&
      may_find_more_memory(state, job, attempt.id().task(), outcome.outgrown_cap_bytes())) {
    past.set_outgrown_cap_bytes(outcome.outgrown_cap_bytes());
    return Fate::elsewhere;
  }
  if (job.is_replicated() && (is_success(outcome) || is_plain_failure(outcome)))
    return cast_vote(state, job, attempt, outcome, past) ? fate_of(job, attempt, past, outcome) : Fate::vote_again;
  return deserves_another_host(state, job, attempt, outcome, past) ? Fate::elsewhere
                                                                   : fate_of(job, attempt, past, outcome);
}

// Returns whether the outcome is the task's own.
bool settle_task(State& state, Job& job, const LiveAttempt& attempt, AttemptRecord& record) {
  Outcome& outcome = *record.mutable_outcome();
  if (is_stopped_as(attempt, SUPERSEDED)) return false;
  const TaskKey task{job.id, attempt.id().task()};
  const auto known = state.pasts.find(task);
  TaskPast past = known != state.pasts.end() ? known->second : TaskPast{};
  const Fate fate = judge(state, job, attempt, outcome, past);
  const auto rivals = rivals_of(state, task);

  if (fate == Fate::finish && (is_success(outcome) || rivals.empty())) {
    for (Attempt* rival : rivals) {
      stop_attempt(state, *rival, stop_order(SUPERSEDED, "another copy of the task finished first"));
      if (const Host& host = state.host(rival->host); !host.connected) end_superseded_attempts(state, host);
    }
    if (attempt.staged() && attempt.checkpoints()) state.effects.unwanted_checkpoints.push_back(task);
    if (state.pasts.erase(task) > 0) state.effects.changes.pasts[task].reset();
    count_outcome(job, task.task, 1, outcome);
    if (is_success(outcome)) return true;
    if (job.sweep && outcome.ending() != DELETED) note_sweep_failure(state, job);
    const Position position = job.shape.position_of(task.task);
    cancel_dependent_tasks(state, job, {position, position});
    return true;
  }
  past.set_has_failed(!rivals.empty() && (past.has_failed() || fate != Fate::requeue));
  past.set_attempts(std::max(past.attempts(), attempt.id().number()));
  past.set_has_run(past.has_run() || (outcome.started_us() != 0 && fate != Fate::vote_again));
  outcome.ending() == LOST ? void(*past.mutable_lost() = record) : past.clear_lost();
  if (rivals.empty() && fate == Fate::park) {
    past.set_error(outcome.cause().empty() ? ending_name(outcome.ending()) : outcome.cause());
    ++job.in_error;
    state.effects.parked.push_back(job.id);
  } else if (rivals.empty()) {
    if (fate == Fate::retry) past.set_retries_used(past.retries_used() + 1);
    if (fate == Fate::requeue) rest_if_spinning(state, job, past, outcome);
    job.waiting.insert(job.shape.position_of(task.task));
  }
  state.effects.changes.pasts[task] = state.pasts[task] = past;
  return false;
}

// A warning is given of an end, but not of a requeue, which makes room for something that is waiting.
StopOrder with_notice(const LiveAttempt& attempt, StopOrder order) {
  if (attempt.notice_us() > 0 && order.ending() != REQUEUED && order.ending() != SHARE_ENDED &&
      order.ending() != SUPERSEDED) {
    order.set_warning_signal(SIGUSR2);
    order.set_grace_us(attempt.notice_us());
  }
  return order;
}

Point next_attempt_at(const State& state, const Job& job, Position position) {
  AttemptKey key{job.id, job.shape.number_at(position), job.retrial ? job.retrial->earlier_attempts : 0};
  Point point;
  if (const auto past = state.pasts.find({job.id, key.task}); past != state.pasts.end()) {
    key.number = std::max(key.number, past->second.attempts());
    point.set_restarted(past->second.has_run());
  }
  ++key.number;
  *point.mutable_id() = id_of(key);
  return point;
}

void fill_chunk(const State& state, Job& job, const Host& host, const Point& first, LiveAttempt& attempt) {
  const std::uint32_t most = job.sweep ? std::min(job.request_class->needs.chunk(), job.sweep->longest_chunk) : 1;
  for (std::uint32_t size = 1; size < most; ++size) {
    const auto position = next_task_for(state, job, host);
    if (!position) return;
    job.waiting.erase(*position);
    if (size == 1) *attempt.add_points() = first;
    *attempt.add_points() = next_attempt_at(state, job, *position);
    attempt.clear_checkpoints();
    attempt.clear_checkpointing();
  }
}

void start_task(State& state, Job& job, Position position, QueueIndex queue, const Pieces& pieces) {
  const Point first = next_attempt_at(state, job, position);
  AttemptKey key = key_of(first.id());
  LiveAttempt attempt;
  attempt.set_restarted(first.restarted());
  for (const Attempt* rival : rivals_of(state, {job.id, key.task})) {
    key.number = std::max(key.number, rival->key.number + 1);
    attempt.set_is_copy(true);
  }
  *attempt.mutable_id() = id_of(key);
  for (const auto [host, slots] : pieces) {
    HostShare& share = *attempt.add_shares();
    share.set_host(host->name());
    share.set_slots(slots);
    assign_devices(job.request(), *host, share);
  }
  if (pieces.size() > 1) attempt.mutable_shares(0)->set_stage(HostShare::HELD_BACK);
  const Queue& rules = state.policy->queues[queue];
  attempt.set_queue(rules.name);
  attempt.set_runtime_limit_us(runtime_limit(job.request(), rules).value_or(Duration{}).count());
  attempt.set_rerunnable(job.rerunnable.value_or(rules.rerunnable));
  // The rest of a task that spans hosts is ended without the host that went silent, so that has to stop too.
  attempt.set_leased(attempt.rerunnable() || pieces.size() > 1);
  attempt.set_checkpoints(rules.checkpoints() && attempt.rerunnable());
  attempt.set_prolog(rules.habits.prolog);
  attempt.set_epilog(rules.habits.epilog);
  attempt.set_login_shell(rules.habits.login_shell);
  if (job.notify) attempt.set_notice_us(rules.habits.notify.count());
  plan_staging(state, job, rules, *pieces.front().host, attempt);
  if (pieces.size() == 1 && !attempt.is_copy()) fill_chunk(state, job, *pieces.front().host, first, attempt);
  note_billing(state, job, attempt);
  if (!attempt.is_copy()) mail_start(state, job, attempt);
  attempt.set_running_since_us(micros(state.now));
  attempt.set_dispatched_us(micros(state.now));

  state.effects.changes.live_attempts[key] = attempt;
  enter_attempt(state, std::move(attempt));
  const Attempt& entered = state.attempts.at(key);
  for (const HostShare& share : entered.live.shares()) {
    if (share.stage() == HostShare::ORDERED) order_start(state, entered, share);
  }
  job_changed(state, job);
}

void credit_hosts(State& state, const Attempt& attempt, std::size_t tasks) {
  for (const HostShare& share : attempt.live.shares()) {
    Membership& host = state.host(*state.unsaved_hosts.insert(state.host_of(share)).first).membership;
    host.set_attempts(host.attempts() + tasks);
    host.set_slot_seconds(host.slot_seconds() + seconds(attempt.has_run(state.now)) * share.slots());
  }
}

void note_wait(const State& state, const Job& job, const LiveAttempt& attempt, AttemptRecord& record) {
  const TaskNumber task = attempt.id().task();
  const auto past = state.pasts.find({job.id, task});
  if (attempt.restarted() || attempt.is_copy() || (past != state.pasts.end() && !past->second.votes().empty())) return;
  const bool was_retried = job.retrial && micros(job.retrial->at) <= attempt.dispatched_us() &&
                           (!job.retrial->tasks || job.retrial->tasks->contains(job.shape.position_of(task)));
  record.set_waited_us(
      std::max<std::int64_t>(0, attempt.dispatched_us() - micros(was_retried ? job.retrial->at : job.submitted)));
}

void conclude(State& state, Job& job, const LiveAttempt& attempt, Outcome outcome) {
  // After a power cut, a host may have the record of a success but not the folder.
  if (attempt.staged() && is_success(outcome) && !outcome.has_results()) {
    outcome.set_ending(LOST);
    outcome.set_cause("lost: its host no longer has its results");
    outcome.clear_exit_status();
  }
  note_staged_run(state, job, attempt, outcome);
  if (attempt.has_stop() && outcome.started_us() == 0) {
    outcome = make_outcome(attempt.stop().ending(), attempt.stop().cause(), state.now);
  }
  if (outcome.ending() == DELETED) outcome.set_deleted_by(attempt.stop().deleted_by());
  AttemptRecord record;
  *record.mutable_id() = attempt.id();
  record.set_last_task(attempt.id().task());
  record.set_host(attempt.shares(0).host());
  record.set_queue(attempt.queue());
  record.set_slots(slots_of(attempt));
  record.set_project(attempt.project());
  record.set_resources(attempt.resources());
  note_wait(state, job, attempt, record);
  *record.mutable_outcome() = std::move(outcome);
  record.set_decisive(settle_task(state, job, attempt, record));
  // What a failure wrote says why it failed, and what went before a checkpoint is not written again.
  const Ending ending = record.outcome().ending();
  const bool was_moved = ending == EVICTED || ending == REQUEUED || ending == SHUT_DOWN || ending == SUPERSEDED;
  dispose_of_results(state, job, record,
                     was_moved ? attempt.checkpoints() && ending != SUPERSEDED : !is_success(record.outcome()));
  job_changed(state, job);
  if (record.outcome().ending() == NOT_DELIVERED) return;  // Nothing happened that a user could want to know of.
  mail_outcome(state, job, record.outcome(), record.host());
  state.effects.changes.attempts.push_back(std::move(record));
}

}  // namespace

std::vector<Attempt*> rivals_of(State& state, TaskKey task) {
  std::vector<Attempt*> rivals;
  for (auto entry = state.attempts.lower_bound({task.job, task.task, 0});
       entry != state.attempts.end() && entry->first.job == task.job && entry->first.task == task.task; ++entry) {
    if (!is_stopped_as(entry->second.live, SUPERSEDED)) rivals.push_back(&entry->second);
  }
  return rivals;
}

void start_attempt(State& state, Job& job, QueueIndex queue, const Pieces& pieces) {
  const Position position = next_task_for(state, job, *pieces.front().host).value();
  job.waiting.erase(position);
  start_task(state, job, position, queue, pieces);
}

void start_copy(State& state, const Attempt& original, Piece piece) {
  start_task(state, *original.job, original.job->shape.position_of(original.key.task), original.queue, {piece});
}

void end_superseded_attempts(State& state, const Host& host) {
  for (const auto& [key, attempt] : std::map(host.attempts)) {
    if (is_stopped_as(attempt->live, SUPERSEDED)) end_attempt(state, key, {});
  }
}

void order_start(State& state, const Attempt& attempt, const HostShare& share) {
  HostOrders& orders = state.effects.orders[state.host_of(share)];
  orders.jobs.try_emplace(attempt.key.job, attempt.job->payload);
  add_closing(state, attempt, orders.starts.emplace_back(attempt.live));
  if (attempt.job->sweep) add_variables(*attempt.job, orders.starts.back());
}

void order_steer(State& state, const Attempt& attempt, const HostShare& share) {
  if (share.stage() == HostShare::HELD_BACK || share.stage() == HostShare::ENDED) return;
  const LiveAttempt& live = attempt.live;
  LiveAttempt& order = state.effects.orders[state.host_of(share)].steers.emplace_back();
  *order.mutable_id() = live.id();
  if (live.has_stop()) *order.mutable_stop() = live.stop();
  order.set_suspension(live.suspension());
  order.set_suspended_by_user(live.suspended_by_user());
  order.set_runtime_limit_us(live.runtime_limit_us());
  order.set_ran_us(live.ran_us());
  order.set_running_since_us(live.running_since_us());
  add_closing(state, attempt, order);
}

void enter_attempt(State& state, LiveAttempt live) {
  const AttemptKey key = key_of(live.id());
  const HostId host = state.host_of(live.shares(0));
  Attempt& attempt = state.attempts[key] = {std::move(live), key, &state.jobs.at(key.job), host};
  ++attempt.job->running;
  book(state, attempt, 1);
  if (attempt.live.runtime_limit_us() == 0)
    attempt.guessed_run_time = guessed_run_time(state, *attempt.job, attempt.queue);
}

void steer_attempt(State& state, Attempt& attempt, const std::function<void(LiveAttempt&)>& change) {
  LiveAttempt& live = attempt.live;
  const bool was_frozen = is_frozen(live);
  const Duration has_run = attempt.has_run(state.now);
  book(state, attempt, -1);
  change(live);
  if (is_frozen(live) != was_frozen) {
    if (!was_frozen) mail_suspension(state, *attempt.job, live);
    live.set_ran_us(has_run.count());
    live.set_running_since_us(was_frozen ? micros(state.now) : 0);
  }
  book(state, attempt, 1);
  state.effects.changes.live_attempts[attempt.key] = live;
  for (const HostShare& share : live.shares()) order_steer(state, attempt, share);
  state.pass_due = true;
  job_changed(state, *attempt.job);
}

void stop_attempt(State& state, Attempt& attempt, StopOrder order) {
  steer_attempt(state, attempt, [&](LiveAttempt& live) { *live.mutable_stop() = with_notice(live, std::move(order)); });
}

StopOrder stop_order(Ending ending, std::string cause) {
  StopOrder order;
  order.set_ending(ending);
  order.set_cause(std::move(cause));
  return order;
}

std::optional<StopOrder> order_to_evict(const State& state, const Attempt& attempt, Eviction how,
                                        const std::string& reason) {
  if (how == Eviction::kill) return with_notice(attempt.live, stop_order(WINDOW_CLOSED, "killed " + reason));
  if (how == Eviction::requeue) return stop_order(REQUEUED, "requeued " + reason);
  if (how != Eviction::checkpoint) return std::nullopt;
  const Queue& queue = state.policy->queues[attempt.queue];
  StopOrder order = stop_order(REQUEUED, "checkpointed and requeued " + reason);
  order.set_warning_signal(static_cast<std::uint32_t>(queue.checkpoint_signal));
  order.set_grace_us(queue.checkpoint_grace.count());
  return order;
}

void evict(State& state, Attempt& attempt, Eviction how, const std::string& reason) {
  if (auto order = order_to_evict(state, attempt, how, reason)) return stop_attempt(state, attempt, std::move(*order));
  if (how == Eviction::suspend)
    steer_attempt(state, attempt, [&](LiveAttempt& live) { live.set_suspension("suspended " + reason); });
}

void end_attempt(State& state, AttemptKey key, Outcome outcome) {
  Attempt& ended = state.attempts.at(key);
  Job& job = *ended.job;
  book(state, ended, -1);
  if (outcome.ending() == EXITED || outcome.ending() == OVER_TIME) note_run_time(job, ended.has_run(state.now));
  if (outcome.started_us() != 0) credit_hosts(state, ended, 1 + static_cast<std::size_t>(outcome.followers_size()));
  const LiveAttempt attempt = std::move(state.attempts.extract(key).mapped().live);
  --job.running;
  state.effects.changes.live_attempts[key].reset();
  state.pass_due = true;
  if (attempt.points().empty()) return conclude(state, job, attempt, std::move(outcome));
  if (outcome.ends_chunk()) {
    const int begun = 1 + outcome.followers_size();
    const auto twice = static_cast<std::uint32_t>(2 * begun);
    job.sweep->longest_chunk = begun < attempt.points_size() ? twice : std::max(twice, job.sweep->longest_chunk);
  }
  split_chunk(state, attempt, std::move(outcome),
              [&](const LiveAttempt& alone, Outcome own) { conclude(state, job, alone, std::move(own)); });
}

void accept_late_success(State& state, const Host& host, AttemptKey key, Outcome outcome) {
  const auto past = state.pasts.find({key.job, key.task});
  if (!is_success(outcome) || past == state.pasts.end()) return;
  Job& job = state.jobs.at(key.job);
  if ((job.luggage || host.is_donor()) && !outcome.has_results()) return;
  const Position position = job.shape.position_of(key.task);
  AttemptRecord record = past->second.lost();
  if (key_of(record.id()) != key || record.host() != host.name() || !job.waiting.contains(position) ||
      job.is_replicated())
    return;

  job.waiting.erase(position);
  state.effects.changes.pasts[past->first].reset();
  state.pasts.erase(past);
  count_outcome(job, key.task, 1, outcome);
  job_changed(state, job);
  mail_outcome(state, job, outcome, host.name());
  *record.mutable_outcome() = std::move(outcome);
  record.set_decisive(true);
  dispose_of_results(state, job, record, true);
  // One commit may not touch a row twice.
  std::erase_if(state.effects.changes.attempts, [&](const AttemptRecord& each) { return key_of(each.id()) == key; });
  state.effects.changes.late_attempts.push_back(std::move(record));
}

}  // namespace nightjar

#include "schedd/engine/attempts.hpp"

#include <algorithm>

#include "core/outcome.hpp"
#include "policies/routing.hpp"
#include "schedd/engine/booking.hpp"
#include "schedd/engine/classes.hpp"
#include "schedd/engine/jobs.hpp"
#include "schedd/engine/mail.hpp"

namespace nightjar {
namespace {

enum class Fate : std::uint8_t { finish, requeue, retry, park };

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
      if (attempt.rerunnable()) return Fate::requeue;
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

// The task's live attempts that could still give it its outcome.
std::vector<Attempt*> rivals_of(State& state, TaskKey task) {
  std::vector<Attempt*> rivals;
  for (auto entry = state.attempts.lower_bound({task.job, task.task, 0});
       entry != state.attempts.end() && entry->first.job == task.job && entry->first.task == task.task; ++entry) {
    if (!is_stopped_as(entry->second.live, SUPERSEDED)) rivals.push_back(&entry->second);
  }
  return rivals;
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

// Returns whether the outcome is the task's own.
bool settle_task(State& state, Job& job, const LiveAttempt& attempt, const Outcome& outcome) {
  if (is_stopped_as(attempt, SUPERSEDED)) return false;
  const TaskKey task{job.id, attempt.id().task()};
  const auto known = state.pasts.find(task);
  TaskPast past = known != state.pasts.end() ? known->second : TaskPast{};
  const Fate fate = is_stopped_as(attempt, DELETED) ? Fate::finish : fate_of(job, attempt, past, outcome);
  const auto rivals = rivals_of(state, task);

  if (is_success(outcome) || (fate == Fate::finish && rivals.empty())) {
    for (Attempt* rival : rivals) {
      stop_attempt(state, *rival, stop_order(SUPERSEDED, "another copy of the task finished first"));
    }
    if (state.pasts.erase(task) > 0) state.effects.changes.pasts[task].reset();
    count_outcome(job, task.task, 1, outcome);
    return true;
  }
  past.set_attempts(std::max(past.attempts(), attempt.id().number()));
  past.set_has_run(past.has_run() || outcome.started_us() != 0);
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

}  // namespace

void start_attempt(State& state, Job& job, QueueIndex queue, HostId host, std::uint32_t slots) {
  const Position position = job.waiting.first_outside(job.barred()).value();
  job.waiting.erase(position);
  AttemptKey key{job.id, job.shape.number_at(position), 1};
  LiveAttempt attempt;
  if (const auto past = state.pasts.find({job.id, key.task}); past != state.pasts.end()) {
    key.number += past->second.attempts();
    attempt.set_restarted(past->second.has_run());
  }
  *attempt.mutable_id() = id_of(key);
  HostShare& share = *attempt.add_shares();
  share.set_host(state.host(host).name());
  share.set_slots(slots);
  const Queue& rules = state.policy->queues[queue];
  attempt.set_queue(rules.name);
  attempt.set_runtime_limit_us(runtime_limit(job.request(), rules).value_or(Duration{}).count());
  attempt.set_rerunnable(job.rerunnable.value_or(rules.rerunnable));
  attempt.set_checkpoints(rules.checkpoints() && attempt.rerunnable());
  attempt.set_prolog(rules.habits.prolog);
  attempt.set_epilog(rules.habits.epilog);
  attempt.set_login_shell(rules.habits.login_shell);
  if (job.notify) attempt.set_notice_us(rules.habits.notify.count());
  mail_start(state, job, attempt);
  attempt.set_running_since_us(micros(state.now));
  attempt.set_dispatched_us(micros(state.now));

  HostOrders& orders = state.effects.orders[host];
  orders.jobs.try_emplace(job.id, job.payload);
  orders.starts.push_back(attempt);
  state.effects.changes.live_attempts[key] = attempt;
  enter_attempt(state, std::move(attempt));
  job_changed(state, job);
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
  state.effects.orders[attempt.host].steers.push_back(live);
  state.pass_due = true;
  job_changed(state, *attempt.job);
}

void stop_attempt(State& state, Attempt& attempt, StopOrder order) {
  // A requeue makes room for something that is waiting, so only its end is announced.
  if (attempt.live.notice_us() > 0 && order.ending() != REQUEUED) {
    order.set_warning_signal(SIGUSR2);
    order.set_grace_us(attempt.live.notice_us());
  }
  steer_attempt(state, attempt, [&](LiveAttempt& live) { *live.mutable_stop() = std::move(order); });
}

StopOrder stop_order(Ending ending, std::string cause) {
  StopOrder order;
  order.set_ending(ending);
  order.set_cause(std::move(cause));
  return order;
}

void evict(State& state, Attempt& attempt, Eviction how, const std::string& reason) {
  const Queue& queue = state.policy->queues[attempt.queue];
  if (how == Eviction::suspend) {
    steer_attempt(state, attempt, [&](LiveAttempt& live) { live.set_suspension("suspended " + reason); });
  } else if (how == Eviction::kill) {
    stop_attempt(state, attempt, stop_order(WINDOW_CLOSED, "killed " + reason));
  } else if (how == Eviction::requeue) {
    stop_attempt(state, attempt, stop_order(REQUEUED, "requeued " + reason));
  } else if (how == Eviction::checkpoint) {
    StopOrder order = stop_order(REQUEUED, "checkpointed and requeued " + reason);
    order.set_warning_signal(static_cast<std::uint32_t>(queue.checkpoint_signal));
    order.set_grace_us(queue.checkpoint_grace.count());
    stop_attempt(state, attempt, std::move(order));
  }
}

void end_attempt(State& state, AttemptKey key, Outcome outcome) {
  Attempt& ended = state.attempts.at(key);
  Job& job = *ended.job;
  book(state, ended, -1);
  if (outcome.ending() == EXITED || outcome.ending() == OVER_TIME) note_run_time(job, ended.has_run(state.now));
  const LiveAttempt attempt = std::move(state.attempts.extract(key).mapped().live);
  --job.running;
  state.effects.changes.live_attempts[key].reset();
  state.pass_due = true;
  if (attempt.has_stop() && outcome.started_us() == 0) {
    outcome = make_outcome(attempt.stop().ending(), attempt.stop().cause(), state.now);
  }
  if (outcome.ending() == DELETED) outcome.set_deleted_by(attempt.stop().deleted_by());
  const bool decisive = settle_task(state, job, attempt, outcome);
  job_changed(state, job);
  if (outcome.ending() == NOT_DELIVERED) return;  // Nothing happened that a user could want to know of.

  mail_outcome(state, job, outcome, attempt.shares(0).host());
  AttemptRecord& record = state.effects.changes.attempts.emplace_back();
  *record.mutable_id() = attempt.id();
  record.set_last_task(key.task);
  record.set_host(attempt.shares(0).host());
  record.set_queue(attempt.queue());
  record.set_slots(slots_of(attempt));
  *record.mutable_outcome() = std::move(outcome);
  record.set_decisive(decisive);
}

}  // namespace nightjar

#include "schedd/engine/attempts.hpp"

#include <algorithm>

#include "core/outcome.hpp"
#include "schedd/engine/jobs.hpp"

namespace nightjar {
namespace {

enum class Fate : std::uint8_t { finish, requeue, retry, park };

Fate fate_of(const Job& job, const TaskPast& past, const Outcome& outcome) {
  switch (outcome.ending()) {
    case NOT_DELIVERED:
    case HOST_FAULT:
      return Fate::requeue;
    case NO_FILE:
    case NO_SHELL:
    case NO_DIRECTORY:
    case NO_ACCOUNT:
      return Fate::park;
    case LOST:
    case SHUT_DOWN:
      if (job.rerunnable) return Fate::requeue;
      break;
    case EXITED:
      if (outcome.exit_status() == exit_to_rerun) return Fate::requeue;
      if (outcome.exit_status() == exit_to_park) return Fate::park;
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
std::vector<LiveAttempt*> rivals_of(State& state, TaskKey task) {
  std::vector<LiveAttempt*> rivals;
  for (auto entry = state.attempts.lower_bound({task.job, task.task, 0});
       entry != state.attempts.end() && entry->first.job == task.job && entry->first.task == task.task; ++entry) {
    if (!is_stopped_as(entry->second, SUPERSEDED)) rivals.push_back(&entry->second);
  }
  return rivals;
}

LiveAttempt release_booking(State& state, Job& job, AttemptKey key) {
  LiveAttempt attempt = std::move(state.attempts.extract(key).mapped());
  for (const HostShare& share : attempt.shares()) {
    Host& host = state.host(state.host_of(share));
    host.booked = host.booked - amounts_for(job.demand(), share.slots());
    host.attempts.erase(key);
  }
  --job.running;
  state.effects.changes.live_attempts[key].reset();
  state.pass_due = true;
  return attempt;
}

// Returns whether the outcome is the task's own.
bool settle_task(State& state, Job& job, const LiveAttempt& attempt, const Outcome& outcome) {
  if (is_stopped_as(attempt, SUPERSEDED)) return false;
  const TaskKey task{job.id, attempt.id().task()};
  const auto known = state.pasts.find(task);
  TaskPast past = known != state.pasts.end() ? known->second : TaskPast{};
  const Fate fate = is_stopped_as(attempt, DELETED) ? Fate::finish : fate_of(job, past, outcome);
  const auto rivals = rivals_of(state, task);

  if (is_success(outcome) || (fate == Fate::finish && rivals.empty())) {
    for (LiveAttempt* rival : rivals)
      stop_attempt(state, *rival, SUPERSEDED, "another copy of the task finished first");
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
    job.waiting.insert(job.shape.position_of(task.task));
  }
  state.effects.changes.pasts[task] = state.pasts[task] = past;
  return false;
}

}  // namespace

void start_attempt(State& state, Job& job, HostId host, std::uint32_t slots) {
  const Position position = job.waiting.first_outside(job.held).value();
  job.waiting.erase(position);
  AttemptKey key{job.id, job.shape.number_at(position), 1};
  LiveAttempt attempt;
  if (const auto past = state.pasts.find({job.id, key.task}); past != state.pasts.end()) {
    key.number += past->second.attempts();
    attempt.set_restarted(past->second.has_run());
  }
  *attempt.mutable_id() = id_of(key);
  HostShare& share = *attempt.add_shares();
  share.set_host(state.host(host).facts.name());
  share.set_slots(slots);
  attempt.set_queue(default_queue);
  attempt.set_dispatched_us(micros(state.now));

  HostOrders& orders = state.effects.orders[host];
  orders.jobs.try_emplace(job.id, job.payload);
  orders.starts.push_back(attempt);
  state.effects.changes.live_attempts[key] = attempt;
  enter_attempt(state, std::move(attempt));
  job_changed(state, job);
}

void enter_attempt(State& state, LiveAttempt attempt) {
  const AttemptKey key = key_of(attempt.id());
  Job& job = state.jobs.at(key.job);
  for (const HostShare& share : attempt.shares()) {
    Host& host = state.host(state.host_of(share));
    host.booked = host.booked + amounts_for(job.demand(), share.slots());
    host.attempts.insert(key);
  }
  ++job.running;
  state.attempts.emplace(key, std::move(attempt));
}

void stop_attempt(State& state, LiveAttempt& attempt, Ending ending, std::string cause, std::string deleted_by) {
  attempt.mutable_stop()->set_deleted_by(std::move(deleted_by));
  attempt.mutable_stop()->set_ending(ending);
  attempt.mutable_stop()->set_cause(std::move(cause));
  const AttemptKey key = key_of(attempt.id());
  state.effects.changes.live_attempts[key] = attempt;
  state.effects.orders[state.host_of(attempt.shares(0))].stops.emplace_back(key, attempt.stop());
}

void end_attempt(State& state, AttemptKey key, Outcome outcome) {
  Job& job = state.jobs.at(key.job);
  const LiveAttempt attempt = release_booking(state, job, key);
  if (attempt.has_stop() && outcome.started_us() == 0) {
    outcome = make_outcome(attempt.stop().ending(), attempt.stop().cause(), state.now);
  }
  if (outcome.ending() == DELETED) outcome.set_deleted_by(attempt.stop().deleted_by());
  const bool decisive = settle_task(state, job, attempt, outcome);
  job_changed(state, job);
  if (outcome.ending() == NOT_DELIVERED) return;  // Nothing happened that a user could want to know of.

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

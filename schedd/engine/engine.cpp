#include "schedd/engine/engine.hpp"

#include <algorithm>
#include <stdexcept>

#include "core/input_error.hpp"
#include "core/outcome.hpp"
#include "core/refusal.hpp"
#include "schedd/engine/admission.hpp"
#include "schedd/engine/alteration.hpp"
#include "schedd/engine/attempts.hpp"
#include "schedd/engine/classes.hpp"
#include "schedd/engine/control.hpp"
#include "schedd/engine/expedite.hpp"
#include "schedd/engine/explain.hpp"
#include "schedd/engine/hosts.hpp"
#include "schedd/engine/jobs.hpp"
#include "schedd/engine/pass.hpp"
#include "schedd/engine/policy_change.hpp"
#include "schedd/engine/queue_switches.hpp"
#include "schedd/engine/windows.hpp"

namespace nightjar {

namespace {

void require_administrator(const Caller& caller, std::string_view act) {
  if (!caller.administrator) throw InputError("only an administrator may " + std::string(act));
}

}  // namespace

Engine::Engine(Snapshot snapshot, Policy policy, Time now) {
  state_.now = now;
  state_.last_job = snapshot.last_job;
  state_.policy_version = std::move(snapshot.policy);
  install_policy(state_, std::move(policy), snapshot.windows);
  for (const UsageRecord& usage : snapshot.usage) {
    UsageAccount& account = account_of(state_, usage.is_project(), usage.name());
    account.meter = {usage.slot_seconds(), time_of(usage.as_of_us())};
    account.recent_run_seconds.assign(usage.recent_run_seconds().begin(), usage.recent_run_seconds().end());
  }
  for (const HostFacts& facts : snapshot.hosts) enter_host(state_, facts);
  for (Blob& blob : snapshot.blobs) {
    auto shared = std::make_shared<const Blob>(std::move(blob));
    state_.blobs[shared->hash].blob = shared;
  }
  for (const QueueSwitches& each : snapshot.switches)
    state_.host(state_.hosts_by_name.at(each.host())).switches[each.queue()] = each;
  JobRecord record;
  std::vector<std::pair<Job*, Dependencies>> dependent;
  for (Snapshot::Job& job : snapshot.jobs) {
    if (!record.ParseFromString(job.record)) throw std::runtime_error("a job's record in the database is damaged");
    Job& entered = enter_job(state_, record, std::move(job.record), job.progress);
    if (!record.dependencies().empty()) dependent.emplace_back(&entered, record.dependencies());
  }
  state_.pasts = std::move(snapshot.pasts);
  for (const auto& [key, past] : state_.pasts) {
    if (!past.error().empty()) ++state_.jobs.at(key.job).in_error;
  }
  // Booked as if at the dawn of time, which leaves each meter counting from when it was saved.
  state_.now = {};
  for (LiveAttempt& attempt : snapshot.live_attempts) enter_attempt(state_, std::move(attempt));
  state_.now = now;
  for (const auto& [job, dependencies] : dependent) link_dependencies(state_, *job, dependencies);
  for (auto& [id, job] : state_.jobs) update_readiness(state_, job);
  for (Receipt& receipt : snapshot.receipts) state_.receipts.keep(std::move(receipt));
}

Submitted Engine::submit(const Caller& caller, Submission submission, Time now) {
  advance_to(now);
  Submitted reply = admit(state_, caller.identity, std::move(submission));
  retire_complete_jobs(state_);
  return reply;
}

Controlled Engine::control(const Caller& caller, const Control& request, Time now) {
  advance_to(now);
  Controlled reply = control_jobs(state_, caller, request);
  retire_complete_jobs(state_);
  return reply;
}

void Engine::alter(const Caller& caller, const Alteration& request, std::optional<Blob> environment, Time now) {
  advance_to(now);
  alter_job(state_, caller, request, std::move(environment));
  retire_complete_jobs(state_);
}

SwitchedQueues Engine::switch_queues(const Caller& caller, const SwitchQueues& request, Time now) {
  require_administrator(caller, "change the state of a queue");
  advance_to(now);
  return nightjar::switch_queues(state_, caller.identity.name(), request);
}

Notes Engine::apply_policy(const Caller& caller, PolicyVersion version, Policy policy, bool dry_run, Time now) {
  require_administrator(caller, "change the policy");
  advance_to(now);
  version.set_applied_by(caller.identity.name());
  return change_policy(state_, std::move(version), std::move(policy), dry_run);
}

void Engine::override_window(const Caller& caller, const std::string& name, std::optional<bool> open,
                             std::optional<Duration> span, Time now) {
  require_administrator(caller, "override a window");
  advance_to(now);
  set_override(state_, caller.identity.name(), name, open, span);
}

Notes Engine::expedite(const Caller& caller, JobId job, bool dry_run, Time now) {
  require_administrator(caller, "expedite a job");
  advance_to(now);
  return expedite_job(state_, caller.identity.name(), job, dry_run);
}

void Engine::keep_receipt(Receipt receipt) {
  state_.effects.changes.receipts.push_back(receipt);
  state_.receipts.keep(std::move(receipt));
}

HostId Engine::host_connected(const HostFacts& facts, const std::vector<AttemptReport>& known, Time now) {
  advance_to(now);
  const HostId host = reconcile_host(state_, facts, known);
  retire_complete_jobs(state_);
  return host;
}

void Engine::host_reported(HostId host, const AttemptReport& report, Time now) {
  advance_to(now);
  take_report(state_, host, report);
  retire_complete_jobs(state_);
}

void Engine::note_usage(HostId host, const LiveUsage& usage) {
  const auto& attempts = state_.host(host).attempts;
  const auto found = attempts.lower_bound({JobId{usage.job()}, usage.task(), 0});
  if (found != attempts.end() && raw(found->first.job) == usage.job() && found->first.task == usage.task())
    found->second->usage = usage;
}

void Engine::host_disconnected(HostId host, Time now) {
  advance_to(now);
  state_.host(host).connected = false;
  state_.log_event("host disconnected", state_.host(host).name(), {}, {});
  state_.pass_due = true;
}

void Engine::set_stopping(bool stopping) {
  state_.stopping = stopping;
  state_.pass_due = true;
}

Effects Engine::take_effects(Time now) {
  advance_to(now);
  for (Host& host : state_.hosts) {
    if (host.set_aside_until == Time{} || host.set_aside_until > now) continue;
    host.set_aside_until = {};
    state_.pass_due = true;
  }
  enforce_closings(state_);
  refresh_gates(state_);
  if (state_.pass_due || state_.next_pass <= now) run_pass(state_);
  if (!state_.immediate_jobs.empty()) drop_unstarted_immediate_jobs();
  state_.receipts.expire(now, state_.effects.changes);
  save_progress_and_usage();
  return std::exchange(state_.effects, {.batch = state_.effects.batch + 1});
}

void Engine::drop_unstarted_immediate_jobs() {
  for (const JobId id : std::exchange(state_.immediate_jobs, {})) {
    const auto found = state_.jobs.find(id);
    if (found == state_.jobs.end() || found->second.running > 0) continue;
    const Refusal reason = why_waiting(state_, found->second).value_or(Refusal());
    if (reason.rule() == Refusal::EVICTING) continue;  // Its room is being made.
    cancel_idle_tasks(state_, found->second, found->second.shape.all(),
                      make_outcome(NOT_SCHEDULED, "it could not start at once: " + describe(reason), state_.now));
  }
  retire_complete_jobs(state_);
  refresh_gates(state_);
  if (state_.pass_due) run_pass(state_);
}

void Engine::save_progress_and_usage() {
  Changes& changes = state_.effects.changes;
  for (const JobId id : std::exchange(state_.progressed_jobs, {})) {
    const auto job = state_.jobs.find(id);
    changes.progress.emplace_hint(changes.progress.end(), id,
                                  job == state_.jobs.end() ? std::nullopt : std::optional(progress_of(job->second)));
  }
  // Usage only steers the order, so a busy cluster saves it once a second instead of in every commit.
  const bool is_due = state_.jobs.empty() || state_.now >= state_.accounts_saved + std::chrono::seconds(1);
  if (changes.empty() || !is_due) return;
  state_.accounts_saved = state_.now;
  for (const UsageAccount* account : std::exchange(state_.unsaved_accounts, {})) {
    UsageRecord& usage = changes.usage.emplace_back();
    usage.set_is_project(account->is_project);
    usage.set_name(account->name);
    usage.set_slot_seconds(account->meter.slot_seconds);
    usage.set_as_of_us(micros(account->meter.as_of));
    usage.mutable_recent_run_seconds()->Assign(account->recent_run_seconds.begin(), account->recent_run_seconds.end());
  }
}

Time Engine::next_deadline() const {
  Time next = std::min({state_.receipts.next_expiry(), state_.next_pass, next_window_event(state_)});
  if (!state_.start_times.empty()) next = std::min(next, state_.start_times.begin()->first);
  for (const Host& host : state_.hosts) {
    if (host.set_aside_until != Time{}) next = std::min(next, host.set_aside_until);
  }
  return next;
}

void Engine::advance_to(Time now) {
  state_.now = now;
  advance_windows(state_);
  while (!state_.start_times.empty() && state_.start_times.begin()->first <= now) {
    Job& job = state_.jobs.at(state_.start_times.extract(state_.start_times.begin()).value().second);
    job.start_after = {};  // Once due, it stays due, even if the clock is set back.
    job.is_resting = false;
    update_readiness(state_, job);
  }
}

}  // namespace nightjar

#include "schedd/engine/engine.hpp"

#include <algorithm>
#include <stdexcept>

#include "schedd/engine/admission.hpp"
#include "schedd/engine/attempts.hpp"
#include "schedd/engine/control.hpp"
#include "schedd/engine/hosts.hpp"
#include "schedd/engine/jobs.hpp"
#include "schedd/engine/pass.hpp"

namespace nightjar {

Engine::Engine(Snapshot snapshot, Time now) {
  state_.now = now;
  state_.last_job = snapshot.last_job;
  for (const HostFacts& facts : snapshot.hosts) enter_host(state_, facts);
  for (Blob& blob : snapshot.blobs) {
    auto shared = std::make_shared<const Blob>(std::move(blob));
    state_.blobs[shared->hash].blob = shared;
  }
  JobRecord record;
  for (Snapshot::Job& job : snapshot.jobs) {
    if (!record.ParseFromString(job.record)) throw std::runtime_error("a job's record in the database is damaged");
    enter_job(state_, record, std::move(job.record), job.progress);
  }
  state_.pasts = std::move(snapshot.pasts);
  for (const auto& [key, past] : state_.pasts) {
    if (!past.error().empty()) ++state_.jobs.at(key.job).in_error;
  }
  for (LiveAttempt& attempt : snapshot.live_attempts) enter_attempt(state_, std::move(attempt));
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

void Engine::host_disconnected(HostId host, Time now) {
  advance_to(now);
  state_.host(host).connected = false;
  state_.log_event("host disconnected", state_.host(host).facts.name(), {}, {});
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
  if (state_.pass_due) run_pass(state_);

  Changes& changes = state_.effects.changes;
  state_.receipts.expire(now, changes);
  for (const JobId id : std::exchange(state_.progressed_jobs, {})) {
    const auto job = state_.jobs.find(id);
    changes.progress.emplace_hint(changes.progress.end(), id,
                                  job == state_.jobs.end() ? std::nullopt : std::optional(progress_of(job->second)));
  }
  return std::exchange(state_.effects, {.batch = state_.effects.batch + 1});
}

Time Engine::next_deadline() const {
  Time next = state_.receipts.next_expiry();
  if (!state_.start_times.empty()) next = std::min(next, state_.start_times.begin()->first);
  for (const Host& host : state_.hosts) {
    if (host.set_aside_until != Time{}) next = std::min(next, host.set_aside_until);
  }
  return next;
}

void Engine::advance_to(Time now) {
  state_.now = now;
  while (!state_.start_times.empty() && state_.start_times.begin()->first <= now) {
    Job& job = state_.jobs.at(state_.start_times.extract(state_.start_times.begin()).value().second);
    job.start_after = {};  // Once due, it stays due, even if the clock is set back.
    update_readiness(state_, job);
  }
}

}  // namespace nightjar

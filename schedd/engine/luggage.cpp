#include "schedd/engine/luggage.hpp"

#include "core/outcome.hpp"
#include "core/staging.hpp"
#include "schedd/engine/applications.hpp"

namespace nightjar {
namespace {

void for_each_shared_file(const State& state, const Job& job, const Host& host,
                          const std::function<void(const Bundle&)>& visit) {
  if (!job.luggage) return;
  std::ranges::for_each(job.luggage->inputs, visit);
  if (!job.request().application) return;
  for (const ApplicationFile& build : state.applications.at(label_of(*job.request().application)).builds()) {
    if (build.target() == host.profile.facts.arch()) visit(build.bundle());
  }
}

}  // namespace

std::unique_ptr<Luggage> luggage_of(const JobSpec& spec) {
  if (!is_staged(spec)) return nullptr;
  auto luggage =
      std::make_unique<Luggage>(Luggage{{}, spec.replicas(), !spec.outputs().empty(), spec.checkpoint_every_us() > 0});
  for (const Input& input : spec.inputs()) {
    if (input.has_feed()) continue;
    Bundle& bundle = luggage->inputs.emplace_back(input.bundle());
    if (input.per_task()) bundle.clear_bytes();
  }
  return luggage;
}

void plan_staging(const State& state, const Job& job, const Queue& queue, const Host& host, LiveAttempt& attempt) {
  if (!job.luggage && !host.is_donor()) return;
  attempt.set_staged(true);
  bool checkpoints = queue.checkpoints() || (job.luggage && job.luggage->saves_checkpoints);
  if (job.is_replicated() || (job.luggage && job.luggage->saves_checkpoints)) attempt.set_rerunnable(true);
  if (job.request().application)
    *attempt.mutable_application() = as_it_runs_on(state.applications.at(label_of(*job.request().application)), host);
  attempt.set_leased((attempt.leased() || attempt.rerunnable()) && !host.is_donor());
  if (host.is_donor()) {
    attempt.set_rerunnable(job.rerunnable.value_or(true));
    // A desktop has neither the site's hooks nor the user's profile.
    attempt.clear_prolog();
    attempt.clear_epilog();
    attempt.clear_login_shell();
    const DonorRules& rules = state.policy->groups[host.profile.donor_group.value()].donor.value();
    if (rules.terms.on_owner() == DonorTerms::CHECKPOINT) {
      checkpoints = true;
      attempt.mutable_checkpointing()->set_warning_signal(static_cast<std::uint32_t>(queue.checkpoint_signal));
      attempt.mutable_checkpointing()->set_grace_us(queue.checkpoint_grace.count());
    }
  }
  attempt.set_checkpoints(checkpoints && attempt.rerunnable() && !job.is_replicated());
  if (!attempt.checkpoints()) attempt.clear_checkpointing();
}

void dispose_of_results(State& state, const Job& job, AttemptRecord& record, bool is_worth_reading) {
  if (!record.outcome().has_results()) return;
  const AttemptKey key = key_of(record.id());
  const std::unique_ptr<Results> results(record.mutable_outcome()->release_results());
  const auto is_on_disk = [](const Bundle& bundle) { return bundle.bytes() > bundle.content().size(); };
  if (!record.decisive()) {
    if (is_on_disk(results->files())) state.effects.unwanted_files.push_back(key);
    results->clear_files();
    results->clear_notes();
    if (!is_worth_reading && (is_on_disk(results->output()) || is_on_disk(results->errors())))
      state.effects.unwanted_streams.push_back(key);
    if (!is_worth_reading || stored_bytes(*results) == 0) return;
  }
  StoredResult& stored = state.effects.changes.stored_results.emplace_back();
  stored.set_job(raw(key.job));
  stored.set_task(key.task);
  stored.set_attempt(key.number);
  stored.set_owner(raw(job.owner));
  stored.set_host(record.host());
  stored.set_decisive(record.decisive());
  state.unfetched[job.owner] += stored_bytes(*results);
  *stored.mutable_results() = std::move(*results);
}

void note_staged_run(State& state, Job& job, const LiveAttempt& attempt, const Outcome& outcome) {
  constexpr std::size_t remembered_files = 64;
  if (!attempt.staged() || !is_success(outcome)) return;
  Host& host = state.host(state.host_of(attempt.shares(0)));
  for_each_shared_file(state, job, host, [&](const Bundle& bundle) {
    if (!std::ranges::contains(host.held_files, bundle.hash())) host.held_files.push_back(bundle.hash());
    if (host.held_files.size() > remembered_files) host.held_files.pop_front();
  });
  if (!job.shape.is_array()) return;
  if (!job.experience) job.experience = std::make_unique<Experience>();
  // A donor's own clock is not to be trusted beyond what the scheduler saw.
  const Duration ran = std::min(wallclock(outcome) - Duration{outcome.usage().suspended_us()},
                                state.now - time_of(attempt.dispatched_us()));
  job.experience->work_seconds += std::max(1e-3, seconds(ran)) * host.profile.speed;
  ++job.experience->timed_tasks;
}

Bytes bytes_missing_on(const State& state, const Job& job, const Host& host) {
  Bytes missing = 0;
  for_each_shared_file(state, job, host, [&](const Bundle& bundle) {
    if (!std::ranges::contains(host.held_files, bundle.hash()))
      missing += static_cast<Bytes>(std::min<std::uint64_t>(bundle.bytes(), 1ULL << 50U));
  });
  return missing;
}

void note_fetched(State& state, UserId owner, const std::vector<AttemptKey>& attempts, Bytes bytes, Time at) {
  for (const AttemptKey& key : attempts) state.effects.changes.fetched[key] = at;
  state.unfetched[owner] = std::max<Bytes>(0, state.unfetched[owner] - bytes);
  state.pass_due = true;
}

Bytes unfetched_bytes(const State& state, UserId owner) {
  const auto found = state.unfetched.find(owner);
  return found == state.unfetched.end() ? 0 : found->second;
}

}  // namespace nightjar

#include "schedd/engine/admission.hpp"

#include <algorithm>
#include <array>

#include "core/input_error.hpp"
#include "core/limits.hpp"
#include "core/refusal.hpp"
#include "core/staging.hpp"
#include "core/submission.hpp"
#include "core/text.hpp"
#include "policies/routing.hpp"
#include "schedd/engine/applications.hpp"
#include "schedd/engine/classes.hpp"
#include "schedd/engine/donors.hpp"
#include "schedd/engine/explain.hpp"
#include "schedd/engine/jobs.hpp"
#include "schedd/engine/sweeps.hpp"

namespace nightjar {
namespace {

bool hangs_on_outcome(Dependency::Kind kind) { return kind == Dependency::AFTER_OK || kind == Dependency::AFTER_FAIL; }

struct DependencyWord {
  std::string word;
  Dependency::Kind kind;
  const char* option;
};

std::vector<DependencyWord> dependency_words(const Submission& submission) {
  const JobSpec& spec = submission.spec;
  std::vector<DependencyWord> words;
  std::set<std::pair<std::string_view, Dependency::Kind>> seen;
  const auto add = [&](const auto& list, Dependency::Kind kind, const char* option) {
    for (const std::string& word : list) {
      if (!seen.emplace(word, kind).second) continue;
      words.push_back({word, kind, option});
      const auto batch = submission.batches.find(word);
      if (!hangs_on_outcome(kind) || batch == submission.batches.end() || batch->second.empty()) continue;
      words.pop_back();
      for (const JobId id : batch->second) words.push_back({std::to_string(raw(id)), kind, option});
      if (words.size() > limits::dependencies)
        throw InputError(formatted("a job may wait for at most {} others", limits::dependencies));
    }
  };
  add(spec.after_end(), Dependency::AFTER_END, "-hold_jid");
  add(spec.after_tasks(), Dependency::AFTER_TASK, "-hold_jid_ad");
  add(spec.after_ok(), Dependency::AFTER_OK, "--after-ok");
  add(spec.after_fail(), Dependency::AFTER_FAIL, "--after-fail");
  const auto patterns = std::ranges::count_if(words, [](const DependencyWord& each) { return is_pattern(each.word); });
  if (static_cast<std::size_t>(patterns) > limits::name_patterns) {
    throw InputError(formatted("a job may wait for at most {} patterns", limits::name_patterns));
  }
  return words;
}

// An id may be anyone's job; a name means the owner's.
std::vector<JobId> unfinished_matches(const State& state, UserId owner, const std::string& word) {
  if (is_digits(word)) {
    const JobId id{parse_number<std::uint64_t>(word).value_or(0)};
    return state.jobs.contains(id) ? std::vector{id} : std::vector<JobId>{};
  }
  auto found = jobs_named(state, word);
  std::erase_if(found, [&](JobId id) { return state.jobs.at(id).owner != owner; });
  return found;
}

void check_same_range(const JobSpec& spec, const JobSpec& predecessor) {
  if (predecessor.has_array() && spec.has_array() && predecessor.array().first() == spec.array().first() &&
      predecessor.array().last() == spec.array().last())
    return;
  throw InputError(
      "This array job must have the same range of sub-tasks as the dependent array job specified with -hold_jid_ad",
      "-hold_jid_ad");
}

}  // namespace

Predecessors resolve_dependencies(const State& state, UserId owner, const Submission& submission) {
  Predecessors predecessors;
  auto& warnings = predecessors.warnings;
  for (const auto& [word, kind, option] : dependency_words(submission)) {
    // What a pattern matches depends on which jobs have already ended, so a failure could slip through.
    if (hangs_on_outcome(kind) && is_pattern(word)) {
      throw InputError(formatted("{} takes ids and names, not a pattern such as {}", option, cited(word)), option);
    }
    auto unfinished = unfinished_matches(state, owner, word);
    // Waiting for the whole of job 7 is at least waiting for 7.3. Its success is not that task's, though.
    const std::string before_dot = word.substr(0, word.find('.'));
    if (unfinished.empty() && !hangs_on_outcome(kind) && is_digits(before_dot) &&
        is_digits(word.substr(word.rfind('.') + 1))) {
      unfinished = unfinished_matches(state, owner, before_dot);
    }
    for (const JobId id : unfinished) {
      if (kind == Dependency::AFTER_TASK) check_same_range(submission.spec, state.jobs.at(id).record().spec());
      predecessors.unfinished.emplace(id, kind);
    }
    if (!unfinished.empty()) continue;
    if (const auto past = submission.finished.find(word); past != submission.finished.end() && past->second) {
      predecessors.finished.emplace_back(*past->second, kind);
    } else if (hangs_on_outcome(kind)) {
      throw InputError(formatted("{}: there has never been a job {}{}", option, cited(word),
                                 word != before_dot && is_digits(before_dot) ? "; name a whole job, not a task" : ""),
                       option);
    } else if (warnings.size() < 20) {
      warnings.push_back(formatted("{}: there has never been a job {}, so it is not waited for", option, cited(word)));
    }
  }
  if (predecessors.unfinished.size() > limits::dependencies) {
    throw InputError(formatted("a job may wait for at most {} others", limits::dependencies));
  }
  return predecessors;
}

namespace {

void choose_parallel_environment(const Policy& policy, Needs& needs) {
  if (needs.parallel_environment().empty()) return;
  std::vector<std::string> names;
  for (const ParallelEnvironment& environment : policy.parallel_environments) {
    if (matches(needs.parallel_environment(), environment.name))
      return needs.set_parallel_environment(environment.name);
    names.push_back(environment.name);
  }
  throw InputError(formatted("job rejected: the requested parallel environment {} does not exist; the choices are {}",
                             cited(needs.parallel_environment()), join(names, ", ")),
                   "-pe");
}

void refuse_outranking(const State& state, const std::string& user, const Needs& needs) {
  for (const QueueIndex index : queues_for(*state.policy, state.hosts, request_of(*state.policy, user, needs))) {
    // Under these two, priority orders only a user's own jobs.
    if (const std::string& order = state.policy->queues[index].order.name;
        order != "time-slice" && order != "fair-share") {
      throw InputError(
          "job rejected: positive submission priority requires operator privileges; "
          "to order your own jobs, lower the others",
          "-p");
    }
  }
}

JobProgress initial_progress(const JobRecord& record) {
  const JobSpec& spec = record.spec();
  JobProgress progress;
  *progress.mutable_waiting() = ArrayShape(spec).all().to_pairs();
  if (spec.hold()) *progress.mutable_held() = progress.waiting();
  progress.set_awaits_failure(!spec.after_fail().empty() ||
                              std::ranges::contains(record.dependencies(), Dependency::AFTER_FAIL, &Dependency::kind));
  return progress;
}

// Turns places in the flow into ids.
void join_to_earlier_steps(Submission& step, std::span<const Submission> earlier, JobId first,
                           Predecessors& predecessors) {
  const auto id_at = [&](std::uint64_t place) {
    if (place == 0 || place > earlier.size()) throw InputError("it names a step that does not come before it");
    return JobId{raw(first) + place - 1};
  };
  for (const Dependency& edge : step.edges) {
    predecessors.unfinished.emplace(id_at(edge.job()), edge.kind());
    if (!Dependency::Kind_IsValid(edge.kind())) throw InputError("it has an edge of an unknown kind");
    if (goes_by_task(edge.kind())) check_same_range(step.spec, earlier[edge.job() - 1].spec);
  }
  for (Input& input : *step.spec.mutable_inputs()) {
    if (input.has_feed() && !step.spec.flow().empty()) input.mutable_feed()->set_job(raw(id_at(input.feed().job())));
  }
}

Submitted enter(State& state, JobRecord blank, Submission submission, const Predecessors& predecessors) {
  JobSpec& spec = submission.spec;
  spec.mutable_warnings()->Add(predecessors.warnings.begin(), predecessors.warnings.end());
  if (spec.has_session()) {
    // Its streams can be handed over only once.
    spec.set_rerunnable(false);
    spec.set_never_park(true);
    spec.clear_retries();
  }

  state.last_job = JobId{raw(state.last_job) + 1};
  JobRecord& record = state.effects.changes.jobs[state.last_job] = std::move(blank);
  record.set_id(raw(state.last_job));
  *record.mutable_spec() = std::move(spec);
  record.set_submitted_us(micros(state.now));
  record.set_script_hash(intern(state, std::move(submission.script)));
  record.set_environment_hash(intern(state, std::move(submission.environment)));
  if (record.spec().has_sweep()) record.set_design_hash(intern(state, std::move(submission.design)));
  *record.mutable_dependencies() = predecessors.as_stored();

  Job& job = enter_job(state, record, record.SerializeAsString(), initial_progress(record));
  link_dependencies(state, job, record.dependencies());
  if (record.spec().immediate()) state.immediate_jobs.push_back(job.id);
  state.effects.submitted_bytes += job.payload.record.size();
  for (const auto& [summary, kind] : predecessors.finished) note_predecessor_ended(state, job, kind, summary);
  for (const auto& [id, kind] : predecessors.unfinished) {
    // An earlier step that could never run has failed whole by now.
    if (const Job& step = state.jobs.at(id); kind == Dependency::AFTER_TASK_OK && step.failed > 0)
      cancel_dependent_tasks(state, step, step.shape.all());
  }
  cancel_if_failure_cannot_come(state, job);
  job_changed(state, job);

  Submitted reply;
  reply.set_job(record.id());
  reply.set_may_be_staged(job.luggage || may_go_to_donors(*state.policy, job.request_class->queues));
  *reply.mutable_warnings() = record.spec().warnings();
  return reply;
}

}  // namespace

std::map<std::string, std::vector<JobId>> unexpanded_names(const State& state, UserId owner,
                                                           const Submission& submission) {
  std::map<std::string, std::vector<JobId>> names;
  for (const auto* list : {&submission.spec.after_ok(), &submission.spec.after_fail()}) {
    for (const std::string& word : *list) {
      if (is_digits(word) || is_pattern(word) || submission.batches.contains(word) || names.contains(word)) continue;
      names[word] = unfinished_matches(state, owner, word);
    }
  }
  return names;
}

std::vector<std::string> unresolved_dependencies(const State& state, UserId owner, const Submission& submission) {
  std::vector<std::string> unresolved;
  for (DependencyWord& each : dependency_words(submission)) {
    if (submission.finished.contains(each.word) || !unfinished_matches(state, owner, each.word).empty()) continue;
    unresolved.push_back(std::move(each.word));
  }
  return unresolved;
}

std::string intern(State& state, Blob blob) {
  const auto [entry, is_new] = state.blobs.try_emplace(blob.hash);
  if (is_new) {
    state.effects.submitted_bytes += blob.content.size();
    entry->second.blob = std::make_shared<const Blob>(std::move(blob));
    state.effects.changes.blobs.push_back(entry->second.blob);
  }
  return entry->first;
}

std::optional<Refusal> check_needs(const State& state, const std::string& user, Needs& needs,
                                   std::vector<std::string>& warnings) {
  const Policy& policy = *state.policy;
  normalise_resources(needs, policy.resource_kinds(), warnings);
  choose_parallel_environment(policy, needs);
  if (needs.project().empty()) needs.set_project(default_project(policy, user));
  const Request request = request_of(policy, user, needs);
  const auto queues = queues_for(policy, state.hosts, request);
  auto refusal = why_never(policy, state.hosts, request, queues);
  if (refusal) warnings.push_back("at submission, " + describe(*refusal));
  if (const Queue& queue = policy.queues[queues.front()];
      needs.queues().empty() && queue.max_runtime && !request.demand.runtime) {
    warnings.push_back(formatted("it gives no h_rt, and will be killed after the {} that {} allows",
                                 format_duration(*queue.max_runtime), queue.name));
  }
  return refusal;
}

std::optional<Refusal> check_submission(const State& state, const std::string& user, Submission& submission) {
  JobSpec& spec = submission.spec;
  Environment environment;
  if (!environment.ParseFromString(submission.environment.content)) throw InputError("the environment is damaged");
  validate(spec, submission.script.content, environment);
  check_design(submission);
  resolve_application(state, spec);
  spec.mutable_needs()->set_staged(is_staged(spec));
  spec.mutable_needs()->set_interactive(spec.has_session());
  std::vector<std::string> warnings(spec.warnings().begin(), spec.warnings().end());
  auto refusal = check_needs(state, user, *spec.mutable_needs(), warnings);
  const auto workers = spec.replicas() <= 1 ? 0 : std::ranges::count_if(state.hosts, [](const Host& host) {
    return host.profile.facts.slots() > 0;
  });
  if (spec.replicas() > 1 && spec.replicas() / 2 + 1 > workers)
    warnings.push_back(
        formatted("--replicas: {} hosts must agree, and the cluster has {}", spec.replicas() / 2 + 1, workers));
  if (spec.priority() > 0 && !submission.may_outrank_others) refuse_outranking(state, user, spec.needs());
  if (refusal && submission.must_be_runnable) throw InputError("error: no suitable queues; " + describe(*refusal));
  spec.mutable_warnings()->Assign(warnings.begin(), warnings.end());
  return refusal;
}

Dependencies Predecessors::as_stored() const {
  Dependencies stored;
  for (const auto& [id, kind] : unfinished) {
    Dependency& dependency = *stored.Add();
    dependency.set_job(raw(id));
    dependency.set_kind(kind);
  }
  // So that a retry knows what it has to wait for.
  for (const auto& [summary, kind] : finished) {
    if (!hangs_on_outcome(kind) || summary.failed() == 0) continue;
    Dependency& dependency = *stored.Add();
    dependency.set_job(summary.id());
    dependency.set_kind(kind);
  }
  return stored;
}

void require_uploads(const JobSpec& spec) {
  if (!std::ranges::all_of(spec.inputs(), [](const Input& input) { return input.has_bundle() != input.has_feed(); }))
    throw InputError("--input: a file was not uploaded");
}

Submitted admit(State& state, const Identity& owner, std::vector<Submission> steps) {
  const JobId first{raw(state.last_job) + 1};
  std::vector<Predecessors> predecessors;
  for (Submission& step : steps) {
    try {
      check_submission(state, owner.name(), step);
      require_uploads(step.spec);
      predecessors.push_back(resolve_dependencies(state, UserId{owner.uid()}, step));
      join_to_earlier_steps(step, std::span(steps).first(predecessors.size() - 1), first, predecessors.back());
    } catch (const InputError& error) {
      if (step.spec.flow().empty()) throw;
      throw InputError(formatted("step {}: {}", printable(step.spec.name()), error.what()));
    }
  }
  Submitted reply;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    JobRecord record;
    *record.mutable_owner() = owner;
    if (!steps[index].spec.flow().empty())
      record.set_first_step(raw(first)), record.set_steps(static_cast<std::uint32_t>(steps.size()));
    Submitted entered = enter(state, std::move(record), std::move(steps[index]), predecessors[index]);
    (index == 0 ? reply : *reply.add_later_steps()) = std::move(entered);
  }
  return reply;
}

}  // namespace nightjar

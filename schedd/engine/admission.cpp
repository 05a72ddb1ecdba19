#include "schedd/engine/admission.hpp"

#include <algorithm>
#include <array>

#include "core/input_error.hpp"
#include "core/limits.hpp"
#include "core/refusal.hpp"
#include "core/submission.hpp"
#include "core/text.hpp"
#include "schedd/engine/explain.hpp"
#include "schedd/engine/jobs.hpp"

namespace nightjar {
namespace {

struct DependencyWord {
  const std::string& word;
  Dependency::Kind kind;
  const char* option;
};

std::vector<DependencyWord> dependency_words(const JobSpec& spec) {
  std::vector<DependencyWord> words;
  for (const auto& word : spec.after_end()) words.push_back({word, Dependency::AFTER_END, "-hold_jid"});
  for (const auto& word : spec.after_ok()) words.push_back({word, Dependency::AFTER_OK, "--after-ok"});
  for (const auto& word : spec.after_fail()) words.push_back({word, Dependency::AFTER_FAIL, "--after-fail"});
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

struct Predecessors {
  std::set<std::pair<JobId, Dependency::Kind>> unfinished;
  std::vector<std::pair<JobSummary, Dependency::Kind>> finished;
};

Predecessors resolve_dependencies(const State& state, UserId owner, const Submission& submission,
                                  std::vector<std::string>& warnings) {
  Predecessors predecessors;
  std::set<std::pair<std::string_view, Dependency::Kind>> seen;
  for (const auto& [word, kind, option] : dependency_words(submission.spec)) {
    if (!seen.emplace(word, kind).second) continue;
    // What a pattern matches depends on which jobs have already ended, so a failure could slip through.
    if (kind != Dependency::AFTER_END && is_pattern(word)) {
      throw InputError(formatted("{} takes ids and names, not a pattern such as {}", option, cited(word)), option);
    }
    const auto unfinished = unfinished_matches(state, owner, word);
    for (const JobId id : unfinished) predecessors.unfinished.emplace(id, kind);
    if (!unfinished.empty()) continue;
    if (const auto past = submission.finished.find(word); past != submission.finished.end() && past->second) {
      predecessors.finished.emplace_back(*past->second, kind);
    } else if (kind != Dependency::AFTER_END) {
      throw InputError(formatted("{}: there has never been a job {}", option, cited(word)), option);
    } else if (warnings.size() < 20) {
      warnings.push_back(formatted("-hold_jid: there has never been a job {}, so it is not waited for", cited(word)));
    }
  }
  if (predecessors.unfinished.size() > limits::dependencies) {
    throw InputError(formatted("a job may wait for at most {} others", limits::dependencies));
  }
  return predecessors;
}

void check_queues_and_environment(const Needs& needs) {
  for (const std::string& choice : needs.queues()) {
    if (names_queue(choice, default_queue)) continue;
    throw InputError(formatted("Job was rejected because job requests unknown queue {}{}", cited(choice),
                               suggestion(choice, {default_queue})),
                     "-q");
  }
  const std::string& wanted = needs.parallel_environment();
  if (!wanted.empty() && !matches(wanted, "smp") && !matches(wanted, "mpi")) {
    throw InputError(
        formatted("job rejected: the requested parallel environment {} does not exist; there are smp and mpi",
                  cited(wanted)),
        "-pe");
  }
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

JobProgress initial_progress(const JobSpec& spec) {
  JobProgress progress;
  *progress.mutable_waiting() = ArrayShape(spec).all().to_pairs();
  if (spec.hold()) *progress.mutable_held() = progress.waiting();
  progress.set_awaits_failure(!spec.after_fail().empty());
  return progress;
}

}  // namespace

std::vector<std::string> unresolved_dependencies(const State& state, UserId owner, const Submission& submission) {
  std::set<std::string_view> words;
  for (const DependencyWord& each : dependency_words(submission.spec)) words.insert(each.word);
  std::vector<std::string> unresolved;
  for (const std::string_view each : words) {
    std::string word(each);
    if (submission.finished.contains(word) || !unfinished_matches(state, owner, word).empty()) continue;
    unresolved.push_back(std::move(word));
  }
  return unresolved;
}

Submitted admit(State& state, const Identity& owner, Submission submission) {
  JobSpec& spec = submission.spec;
  Environment environment;
  if (!environment.ParseFromString(submission.environment.content)) throw InputError("the environment is damaged");
  validate(spec, submission.script.content, environment);
  std::vector<std::string> warnings(spec.warnings().begin(), spec.warnings().end());
  normalise_resources(*spec.mutable_needs(), warnings);
  check_queues_and_environment(spec.needs());
  const Predecessors predecessors = resolve_dependencies(state, UserId{owner.uid()}, submission, warnings);
  if (const auto refusal = why_never(state, demand_of(spec.needs()))) {
    warnings.push_back("at submission, " + describe(*refusal));
  }
  spec.mutable_warnings()->Assign(warnings.begin(), warnings.end());

  state.last_job = JobId{raw(state.last_job) + 1};
  JobRecord& record = state.effects.changes.jobs.emplace_back();
  record.set_id(raw(state.last_job));
  *record.mutable_owner() = owner;
  *record.mutable_spec() = std::move(spec);
  record.set_submitted_us(micros(state.now));
  record.set_script_hash(intern(state, std::move(submission.script)));
  record.set_environment_hash(intern(state, std::move(submission.environment)));
  for (const auto& [id, kind] : predecessors.unfinished) {
    Dependency& dependency = *record.add_dependencies();
    dependency.set_job(raw(id));
    dependency.set_kind(kind);
  }

  Job& job = enter_job(state, record, record.SerializeAsString(), initial_progress(record.spec()));
  state.effects.submitted_bytes += job.payload.record.size();
  for (const auto& [summary, kind] : predecessors.finished) note_predecessor_ended(state, job, kind, summary);
  cancel_if_failure_cannot_come(state, job);
  job_changed(state, job);

  Submitted reply;
  reply.set_job(record.id());
  *reply.mutable_warnings() = record.spec().warnings();
  return reply;
}

}  // namespace nightjar

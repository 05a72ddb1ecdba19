#include "schedd/engine/replicas.hpp"

#include "core/outcome.hpp"
#include "schedd/engine/suspicion.hpp"

namespace nightjar {
namespace {

// Logs are full of times and host names, so standard output counts only if it is all that the task returns.
std::string result_of(const Job& job, const Outcome& outcome) {
  if (!is_success(outcome)) return formatted("status {}", outcome.exit_status());
  const Bundle& returned = job.luggage->has_outputs   ? outcome.results().files()
                           : outcome.values().empty() ? outcome.results().output()
                                                      : Bundle::default_instance();
  return (returned.is_plain() ? returned.content() : returned.hash()) + outcome.values();
}

void bar_voter(State& state, Job& job, TaskNumber task, const Vote& vote) {
  set_apart(state, job);
  job.experience->voted[state.hosts_by_name.at(vote.host())].insert(job.shape.position_of(task));
}

}  // namespace

bool cast_vote(State& state, Job& job, const LiveAttempt& attempt, Outcome& outcome, TaskPast& past) {
  const TaskNumber task = attempt.id().task();
  const std::string result = result_of(job, outcome);
  Vote& own = *past.add_votes();
  own.set_host(attempt.shares(0).host());
  own.set_result(result);
  bar_voter(state, job, task, own);

  std::map<std::string, int> tally;
  int most = 0;
  for (const Vote& vote : past.votes()) most = std::max(most, ++tally[vote.result()]);
  const auto replicas = static_cast<int>(job.luggage->replicas);
  const int majority = replicas / 2 + 1;
  if (most < majority && most + replicas - past.votes_size() >= majority) {
    outcome.mutable_cause()->append(", as one of its replicas");
    return false;
  }

  std::vector<std::string> voters;
  for (const Vote& vote : past.votes()) {
    const HostId host = state.hosts_by_name.at(vote.host());
    voters.push_back(vote.host());
    job.experience->voted[host].erase(job.shape.position_of(task));
    if (most < majority || vote.result() == result) continue;
    state.effects.changes.events.push_back(
        {state.now, "host outvoted", "", job.id, formatted("on task {} of job {}", task, raw(job.id)), vote.host()});
  }
  past.clear_votes();
  if (most >= majority) return true;
  outcome.set_ending(DISAGREED);
  outcome.set_cause(formatted("no {} of its replicas agreed, on {}", majority, join(voters, ", ")));
  outcome.clear_exit_status();
  if (outcome.has_results()) outcome.mutable_results()->clear_files();
  return true;
}

void recall_votes(State& state, Job& job) {
  if (!job.is_replicated()) return;
  for (const auto& [key, past] : entries_of(state.pasts, job.id)) {
    for (const Vote& vote : past.votes()) bar_voter(state, job, key.task, vote);
  }
}

}  // namespace nightjar

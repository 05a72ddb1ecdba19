#pragma once

// Accepts or refuses a submission.

#include <string>
#include <vector>

#include "schedd/engine/jobs.hpp"

namespace nightjar {

// The names that history has yet to expand in `submission.batches`, each with the unfinished jobs that it means too.
[[nodiscard]] std::map<std::string, std::vector<JobId>> unexpanded_names(const State& state, UserId owner,
                                                                         const Submission& submission);
// The words of the dependency lists that history has yet to answer for in `submission.finished`.
[[nodiscard]] std::vector<std::string> unresolved_dependencies(const State& state, UserId owner,
                                                               const Submission& submission);

struct Predecessors {
  std::set<std::pair<JobId, Dependency::Kind>> unfinished;
  std::vector<std::pair<JobSummary, Dependency::Kind>> finished;
  std::vector<std::string> warnings;

  [[nodiscard]] Dependencies as_stored() const;
};
// Throws InputError.
[[nodiscard]] Predecessors resolve_dependencies(const State& state, UserId owner, const Submission& submission);

// Both bring what they check into its stored form, and throw InputError unless the policy admits it. They return why no
// known host could run it, if so.
std::optional<Refusal> check_needs(const State& state, const std::string& user, Needs& needs,
                                   std::vector<std::string>& warnings);
std::optional<Refusal> check_submission(const State& state, const std::string& user, Submission& submission);

// Enters a blob that a job is about to use, and returns its hash.
std::string intern(State& state, Blob blob);

// Throws InputError.
void require_uploads(const JobSpec& spec);

// One job, or the steps of a flow. Throws InputError, having changed nothing.
Submitted admit(State& state, const Identity& owner, std::vector<Submission> steps);

}  // namespace nightjar

#include "schedd/engine/search.hpp"

namespace nightjar {

const Job* candidate_before(const State& state, JobId before, Condition condition) {
  const auto among = [&](const auto& entries) {
    const auto after = entries.lower_bound({before});
    return after == entries.begin() ? nullptr : &state.jobs.at(std::prev(after)->first.job);
  };
  if (condition == Condition::running) return among(state.attempts);
  if (condition == Condition::in_error) return among(state.pasts);
  const auto after = state.jobs.lower_bound(before);
  return after == state.jobs.begin() ? nullptr : &std::prev(after)->second;
}

bool is_in(const Job& job, Condition condition) {
  switch (condition) {
    case Condition::waiting:
      return job.running == 0 && job.in_error == 0 && !job.is_held();
    case Condition::held:
      return job.running == 0 && job.is_held();
    case Condition::in_error:
      return job.in_error > 0;
    default:
      return true;
  }
}

}  // namespace nightjar

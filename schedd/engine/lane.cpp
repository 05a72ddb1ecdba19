#include "schedd/engine/lane.hpp"

#include <algorithm>

#include "schedd/engine/classes.hpp"
#include "schedd/engine/windows.hpp"

namespace nightjar {

Lane::Lane(const State& state, QueueIndex queue, Access access, Members members)
    : state_(&state), queue_(queue), access_(access) {
  const auto is_member = [&](const RequestClass& each) {
    return members == Members::all || each.expedited == (members == Members::expedited);
  };
  std::vector<Candidate> candidates;
  for (const RequestClass* each : state.queues[queue].ready_classes) {
    if (is_member(*each) && window_lets_start(state, queue, each->request.demand.runtime))
      candidates.push_back({each, nullptr});
  }
  for (const auto& [key, attempt] : state.queues[queue].suspended) {
    const bool is_at_home = state.host(attempt->host).profile.access[queue] == Access::own;
    if (is_member(*attempt->job->request_class) && is_at_home == (access == Access::own) && !attempt->live.has_stop() &&
        !attempt->live.suspended_by_user() && window_lets_resume(state, queue)) {
      candidates.push_back({attempt->job->request_class, attempt});
    }
  }
  const auto has_priority = [this](const Candidate& each) { return job_of(each).priority != 0; };
  if (std::ranges::any_of(candidates, has_priority)) {
    for (const Candidate& each : candidates) {
      const Job& job = job_of(each);
      int& top = top_priority_.try_emplace(job.owner, job.priority).first->second;
      top = std::max(top, job.priority);
    }
  }
  heap_.reserve(candidates.size());
  for (const Candidate& each : candidates) push(each);
}

const Job& Lane::job_of(const Candidate& candidate) const {
  if (candidate.suspended != nullptr) return *candidate.suspended->job;
  return state_->jobs.at(candidate.request_class->ready.begin()->second);
}

void Lane::push(const RequestClass& request_class) { push({&request_class, nullptr}); }

void Lane::push(const Candidate& candidate) {
  const bool is_new = candidate.suspended == nullptr;
  if (is_new && candidate.request_class->ready.empty()) return;
  const Job& job = job_of(candidate);
  Contender contender = contender_of(*state_, job, queue_);
  if (const auto top = top_priority_.find(job.owner); top != top_priority_.end()) {
    contender.priority_gap = std::max(0, top->second - job.priority);
  }
  // A suspended task holds memory, so it resumes before anything starts, unless tasks here take turns.
  const bool goes_first = !is_new && !state_->policy->queues[queue_].quantum;
  heap_.push_back({static_cast<std::uint8_t>(goes_first ? 0 : 1), state_->queues[queue_].order->rank(contender), job.id,
                   is_new, is_new ? AttemptKey{} : candidate.suspended->key, candidate, changes_});
  std::push_heap(heap_.begin(), heap_.end());
}

std::optional<Want> Lane::pop() {
  while (!heap_.empty()) {
    std::pop_heap(heap_.begin(), heap_.end());
    const Entry entry = heap_.back();
    heap_.pop_back();
    const Candidate& candidate = entry.candidate;
    if (candidate.suspended != nullptr && candidate.suspended->live.has_stop()) continue;
    // A start only ever makes ranks worse, so one that is on top after being worked out again is truly first.
    if (entry.changes != changes_) {
      push(candidate);
      continue;
    }
    if (candidate.suspended != nullptr) return want_to_resume(*state_, *candidate.suspended, access_);
    return want_to_start(*state_, job_of(candidate), queue_, access_);
  }
  return std::nullopt;
}

}  // namespace nightjar

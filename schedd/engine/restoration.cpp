#include "schedd/engine/restoration.hpp"

#include "schedd/engine/jobs.hpp"

namespace nightjar {

void settle_restoration(State& state, bool holds_jobs) {
  for (Host& host : state.hosts) {
    // As after a reboot, what its hello leaves out counts as lost. What it still has goes on.
    std::string& incarnation = *host.profile.facts.mutable_incarnation();
    incarnation.replace(0, incarnation.find(' '), "restored");
    state.effects.changes.hosts[host.name()] = host.profile.facts;
  }
  std::size_t held = 0;
  for (auto& [id, job] : state.jobs) {
    const auto reruns = [&](QueueIndex queue) { return state.policy->queues[queue].rerunnable; };
    if (!holds_jobs || job.rerunnable.value_or(std::ranges::all_of(job.request_class->queues, reruns)) ||
        (job.waiting - job.held).empty())
      continue;
    job.held = job.shape.all();
    job_changed(state, job);
    state.log_event("held after restore", "", id, {});
    ++held;
  }
  state.log_event("restored", "", {}, counted(held, "job") + " held");
  state.effects.changes.settles_restoration = true;
}

}  // namespace nightjar

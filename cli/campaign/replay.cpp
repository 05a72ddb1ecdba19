#include "cli/campaign/replay.hpp"

#include "cli/client/requests.hpp"
#include "core/outcome.hpp"
#include "core/selector.hpp"
#include "core/task_set.hpp"
#include "core/text.hpp"

namespace nightjar {
namespace {

using Unit = Figure::Unit;

Figure count(std::string key, std::string label, std::size_t value) {
  return {std::move(key), std::move(label), Unit::count, static_cast<double>(value)};
}

}  // namespace

Workload read_history(Connection& connection, Time since, std::size_t most_tasks) {
  Workload workload;
  const wire::ClusterStatus status = cluster_status(connection);
  for (const wire::HostStatus& host : status.hosts()) workload.hosts.push_back(host.facts());
  std::map<std::uint64_t, std::size_t> places;
  const auto add = [&](const JobRecord& record, const AttemptRecord& attempt) {
    const Outcome& outcome = attempt.outcome();
    if (!attempt.decisive() || outcome.started_us() == 0) return;
    if (places.try_emplace(record.id(), workload.jobs.size()).second) {
      Workload::Job& job = workload.jobs.emplace_back(
          Workload::Job{time_of(record.submitted_us()), record.owner().name(), record.spec()});
      job.spec.clear_hold();
      job.spec.clear_immediate();
      job.spec.clear_retries();
      job.spec.clear_binary();
      job.spec.clear_inputs();
      job.spec.clear_outputs();
      job.spec.clear_replicas();
      job.spec.clear_sweep();
      job.spec.mutable_needs()->clear_chunk();
      job.spec.mutable_needs()->clear_application();
      for (const Dependency& dependency : record.dependencies()) {
        if (places.contains(dependency.job())) job.after.push_back(places[dependency.job()]);
      }
    }
    Workload::Job& job = workload.jobs.back();
    job.run_times.push_back(std::max(Duration{1}, wallclock(outcome) - Duration{outcome.usage().suspended_us()}));
    if (job.spec.has_array()) *job.spec.mutable_array() = parse_task_range(formatted("1-{}", job.run_times.size()));
  };
  for_each_attempt(connection, parse_selector("*"), add, since, most_tasks);
  return workload;
}

std::vector<Figure> figures_of(const SimulationResult& result) {
  return {count("jobs", "jobs", result.jobs),
          {"mean_wait_s", "mean wait", Unit::seconds, result.mean_wait_s},
          {"max_wait_s", "longest wait", Unit::seconds, result.max_wait_s},
          {"mean_bounded_slowdown", "mean bounded slowdown", Unit::ratio, result.mean_bounded_slowdown},
          {"utilisation", "utilisation", Unit::share, result.utilisation},
          {"makespan_s", "first to last", Unit::seconds, result.makespan_s},
          count("evictions", "evictions", result.evictions),
          count("killed", "killed", result.killed),
          count("never_ran", "never ran", result.never_ran)};
}

std::vector<Figure> figures_of(const DesktopResult& result) {
  return {count("jobs", "tasks", result.tasks),
          {"makespan_s", "first to last", Unit::seconds, result.makespan_s},
          {"speed_up", "speed-up", Unit::ratio, result.speed_up},
          {"utilisation", "use of offered cycles", Unit::share, result.use_of_offered},
          {"use_of_unattended", "use of unattended ones", Unit::share, result.use_of_unattended},
          count("evictions", "evictions", result.evictions),
          count("lost", "lost to shutdowns", result.lost),
          count("copies", "copies", result.copies)};
}

}  // namespace nightjar

#include <algorithm>
#include <map>

#include "cli/client/json.hpp"
#include "cli/client/output.hpp"
#include "cli/client/requests.hpp"
#include "cli/tool/policy.hpp"
#include "cli/tool/subcommands.hpp"
#include "core/input_error.hpp"
#include "core/limits.hpp"
#include "core/outcome.hpp"
#include "core/selector.hpp"
#include "core/task_set.hpp"
#include "schedd/simulator/simulator.hpp"

namespace nightjar {
namespace {

using Results = std::vector<std::pair<std::string, SimulationResult>>;

Time start_of_history(const std::string& text) {
  const Time now = wall_clock();
  if (const auto date = parse_date_time(text, now)) return *date;
  if (const auto span = parse_duration(text)) return std::max(time_of(1), now - *span);
  throw InputError(formatted("--history: {} is neither a date such as 2027-01-31 nor a time such as 30d", cited(text)));
}

// Each task that ran is replayed once, for as long as its last attempt ran. Holds and failures are left out.
Workload read_history(Connection& connection, Time since) {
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
      for (const Dependency& dependency : record.dependencies()) {
        if (places.contains(dependency.job())) job.after.push_back(places[dependency.job()]);
      }
    }
    Workload::Job& job = workload.jobs.back();
    job.run_times.push_back(std::max(Duration{1}, wallclock(outcome) - Duration{outcome.usage().suspended_us()}));
    if (job.spec.has_array()) *job.spec.mutable_array() = parse_task_range(formatted("1-{}", job.run_times.size()));
  };
  for_each_attempt(connection, parse_selector("*"), add, since);
  if (workload.jobs.empty()) throw InputError("no job has run since " + format_local_time(since));
  return workload;
}

Workload chosen_workload(const Invocation& invocation) {
  const auto trace = invocation.value("trace");
  const auto history = invocation.value("history");
  if (trace.has_value() == history.has_value() || trace.has_value() != invocation.has("slots")) {
    throw InputError("give either --trace FILE with --slots N, or --history SINCE");
  }
  if (history) {
    Connection connection(invocation.folder_to_use());
    return read_history(connection, start_of_history(*history));
  }
  const auto slots = parse_number<std::uint32_t>(invocation.value("slots").value());
  if (!slots || *slots == 0 || *slots > limits::slots)
    throw InputError(formatted("--slots takes a number from 1 to {}", limits::slots));
  return read_trace(*trace, *slots);
}

void print_json(const Results& results) {
  JsonArrayPrinter array;
  for (const auto& [policy, result] : results) {
    const auto count = [](std::size_t value) { return static_cast<double>(value); };
    const std::string object = to_json({{"policy", policy},
                                        {"jobs", count(result.jobs)},
                                        {"mean_wait_s", result.mean_wait_s},
                                        {"max_wait_s", result.max_wait_s},
                                        {"mean_bounded_slowdown", result.mean_bounded_slowdown},
                                        {"utilisation", result.utilisation},
                                        {"makespan_s", result.makespan_s},
                                        {"evictions", count(result.evictions)},
                                        {"killed", count(result.killed)},
                                        {"never_ran", count(result.never_ran)}});
    results.size() == 1 ? print("{}\n", object) : array.add(object);
  }
  if (results.size() > 1) array.finish();
}

void print_table(const Results& results) {
  const auto row = [&](std::string_view label, auto cell) {
    print("{:<22}", label);
    for (const auto& [policy, result] : results)
      print("  {:>{}}", cell(policy, result), std::max<std::size_t>(10, policy.size()));
    print("\n");
  };
  const auto span = [](double value) {
    return format_duration(std::chrono::round<Duration>(std::chrono::duration<double>(value)));
  };
  row("", [](const auto& policy, const auto&) { return policy; });
  row("jobs", [](const auto&, const auto& result) { return result.jobs; });
  row("mean wait", [&](const auto&, const auto& result) { return span(result.mean_wait_s); });
  row("longest wait", [&](const auto&, const auto& result) { return span(result.max_wait_s); });
  row("mean bounded slowdown",
      [](const auto&, const auto& result) { return formatted("{:.1f}", result.mean_bounded_slowdown); });
  row("utilisation", [](const auto&, const auto& result) { return formatted("{:.1f}%", 100 * result.utilisation); });
  row("first to last", [&](const auto&, const auto& result) { return span(result.makespan_s); });
  row("evictions", [](const auto&, const auto& result) { return result.evictions; });
  row("killed", [](const auto&, const auto& result) { return result.killed; });
  row("never ran", [](const auto&, const auto& result) { return result.never_ran; });
}

}  // namespace

int run_simulate(const Invocation& invocation) {
  std::vector<std::pair<std::string, Policy>> policies;
  for (const std::string& path : invocation.values("policy")) {
    policies.emplace_back(path, parse_policy_file(read_policy_file(path), invocation.folder_to_use()));
  }
  if (policies.empty()) policies.emplace_back("default", Policy());
  const Workload workload = chosen_workload(invocation);
  Results results;
  for (auto& [name, policy] : policies) results.emplace_back(name, simulate(workload, std::move(policy)));
  invocation.has("json") ? print_json(results) : print_table(results);
  return 0;
}

}  // namespace nightjar

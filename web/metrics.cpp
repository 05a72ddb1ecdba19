// Prometheus's text format.

#include "cli/client/requests.hpp"
#include "cli/client/watching.hpp"
#include "web/call.hpp"

namespace nightjar {
namespace {

class Metrics {
 public:
  explicit Metrics(Exchange& http) : http_(http) { http.begin(200, "text/plain; version=0.0.4; charset=utf-8"); }

  Metrics& family(std::string_view name, std::string_view help) {
    name_ = name;
    http_.write(formatted("# HELP nightjar_{0} {1}\n# TYPE nightjar_{0} {2}\n", name, help,
                          name.ends_with("_total") ? "counter" : "gauge"));
    return *this;
  }

  using Labels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

  void add(auto value, Labels labels = {}) {
    std::vector<std::string> pairs;
    // Without control characters, JSON quotes as Prometheus does.
    for (const auto& [name, each] : labels) pairs.push_back(formatted("{}={}", name, json_text(printable(each))));
    http_.write(formatted("nightjar_{}{} {}\n", name_, pairs.empty() ? "" : '{' + join(pairs, ",") + '}', +value));
  }

 private:
  Exchange& http_;
  std::string_view name_;
};

void add_queues(Metrics& out, const wire::Overview& overview) {
  out.family("queue_tasks", "Unfinished tasks. Held ones count as waiting.");
  for (const auto& queue : overview.queues()) {
    out.add(queue.waiting_tasks(), {{"queue", queue.name()}, {"state", "waiting"}});
    out.add(queue.running_tasks(), {{"queue", queue.name()}, {"state", "running"}});
    out.add(queue.suspended_tasks(), {{"queue", queue.name()}, {"state", "suspended"}});
  }
  out.family("queue_used_slots", "Slots that the queue's tasks hold.");
  for (const auto& queue : overview.queues()) out.add(queue.used_slots(), {{"queue", queue.name()}});
  out.family("share_used_slots", "Slots that a user or project holds.");
  for (const auto& share : overview.shares())
    out.add(share.used_slots(), {{"kind", share.is_project() ? "project" : "user"}, {"name", share.name()}});
}

void add_hosts(Metrics& out, const wire::ClusterStatus& status) {
  const auto each = [&](std::string_view name, std::string_view help, auto read) {
    out.family(name, help);
    for (const wire::HostStatus& host : status.hosts())
      out.add(read(host), {{"host", host.facts().name()}, {"kind", host.facts().donor() ? "donor" : "member"}});
  };
  each("host_up", "Whether the host is connected and not set aside.",
       [](const auto& host) { return host.connected() && host.fault().empty(); });
  each("host_drained", "Whether the host is drained.", [](const auto& host) { return !host.drained().empty(); });
  each("host_slots", "Slots that the host has.", [](const auto& host) { return host.facts().slots(); });
  each("host_used_slots", "Slots that tasks hold on the host.", [](const auto& host) { return host.used_slots(); });
  each("host_slot_seconds_total", "Slot time of the attempts that have ended on the host.",
       [](const auto& host) { return host.slot_seconds(); });
}

}  // namespace

void write_metrics(Call& call) {
  const wire::Overview overview = overview_of(call.connection);
  const wire::ClusterStatus status = cluster_status(call.connection);
  const wire::Overview::Counters& counters = overview.counters();
  Metrics out(call.http);
  out.family("build_info", "The version, and the scheduler that leads.")
      .add(1, {{"version", NIGHTJAR_VERSION}, {"leader", status.leader()}});
  out.family("start_time_seconds", "When that scheduler started.").add(counters.since_us() / 1'000'000);
  out.family("policy_version", "The policy in force.").add(status.policy_version());
  out.family("slots", "Slots that are in use or on offer.").add(overview.now().slots());
  out.family("used_slots", "Slots that tasks hold.").add(overview.now().used_slots());
  out.family("unfinished_jobs", "Jobs in the queue.").add(status.jobs());
  out.family("last_job_id", "It rises by one with each job.").add(overview.last_job());
  out.family("unfetched_bytes", "Results that wait to be fetched.").add(overview.unfetched_bytes());
  out.family("jobs_finished_total", "Jobs that have ended.").add(counters.jobs_succeeded(), {{"outcome", "succeeded"}});
  out.add(counters.jobs_failed(), {{"outcome", "failed"}});
  out.family("attempts_total", "Attempts that have ended. A status other than 0 is `exited`.");
  std::map<std::string, std::uint64_t> attempts(counters.attempts().begin(), counters.attempts().end());
  attempts.insert({{"succeeded", 0}, {"exited", 0}});
  for (const auto& [outcome, count] : attempts) out.add(count, {{"outcome", outcome}});
  out.family("commits_total", "Commits to the database.").add(counters.commits());
  out.family("commit_seconds_total", "Time spent waiting for them.").add(counters.commit_seconds());
  out.family("window_open", "Whether the window is open.");
  for (const wire::WindowStatus& window : status.windows())
    out.add(window.state().open(), {{"window", window.state().name()}});
  add_queues(out, overview);
  add_hosts(out, status);
}

}  // namespace nightjar

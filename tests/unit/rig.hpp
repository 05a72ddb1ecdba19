#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "schedd/engine/engine.hpp"

namespace nightjar {

// The real engine, with a store and hosts made of plain values, in virtual time.
class Rig {
 public:
  Rig();

  HostId connect(const std::string& name, std::uint32_t slots, const std::string& incarnation = "boot1 folder");
  // Its tasks go on, but it hears nothing.
  void disconnect(const std::string& name);
  void outlast_lease(const std::string& name);
  [[nodiscard]] HostId host(const std::string& name) const { return engine->state().hosts_by_name.at(name); }
  Notes apply(const std::string& policy, bool dry_run = false);
  void override_window(const std::string& name, std::optional<bool> open, std::optional<Duration> span = {});
  // Takes qsub's options, such as "-t 1-3 -h".
  JobId submit(const std::string& options = "", const std::string& user = "ann");
  Controlled control(Control::Verb verb, const std::string& jobs, const std::string& user = "ann");
  void finish(AttemptKey attempt, std::uint32_t exit_status = 0);
  void finish(AttemptKey attempt, Outcome outcome);
  void finish(JobId job, std::uint32_t exit_status = 0) { finish(running(job).at(0), exit_status); }
  // Reports the end of every attempt that has been told to stop.
  void finish_stopped();
  void pass_time(Duration span);
  // Builds a new engine from what was committed. Its hosts are not connected.
  void restart();
  // Commits the engine's effects, and delivers its orders.
  void flush();

  [[nodiscard]] std::vector<AttemptKey> running(JobId job) const;
  // Such as "a=2 b=1".
  [[nodiscard]] std::string shares(JobId job) const;
  [[nodiscard]] std::size_t active(JobId job) const;
  // As qstat shows them, such as "r 1", "qw 2-9:1".
  [[nodiscard]] std::vector<std::string> rows(JobId job) const;
  [[nodiscard]] std::string why(JobId job) const;
  [[nodiscard]] static Caller caller(const std::string& user);

  Time now;
  std::optional<Engine> engine;
  Changes stored;                              // The sum of all commits.
  std::map<AttemptKey, LiveAttempt> on_hosts;  // Delivered, and not yet reported as ended.
  // The other shares of those that span hosts. They answer by themselves, as soon as they can be heard.
  std::map<std::pair<AttemptKey, std::string>, LiveAttempt> guests;
  std::map<JobId, JobSummary> results;
  bool drop_orders = false;
  std::optional<LiveAttempt> probe;
  HostFacts machine;  // What every host is like.

 private:
  void commit(const Changes& changes);
  void deliver(HostId host, const HostOrders& orders);
};

}  // namespace nightjar

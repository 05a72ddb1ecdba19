#pragma once

#include <string>
#include <vector>

#include "schedd/engine/state.hpp"

namespace nightjar {

// The scheduler as a deterministic state machine: an event and the time go in, and effects come out. It touches no
// socket, clock or database. Whoever drives it commits the changes of `take_effects` before acting on the rest, and
// after a commit that may have failed throws it away and builds another from the store.
class Engine {
 public:
  // The policy is that of the snapshot, parsed.
  Engine(Snapshot snapshot, Policy policy, Time now);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  // These throw InputError, having changed nothing.
  Submitted submit(const Caller& caller, Submission submission, Time now);
  Controlled control(const Caller& caller, const Control& request, Time now);
  void alter(const Caller& caller, const Alteration& request, std::optional<Blob> environment, Time now);
  SwitchedQueues switch_queues(const Caller& caller, const SwitchQueues& request, Time now);
  Notes apply_policy(const Caller& caller, PolicyVersion version, Policy policy, bool dry_run, Time now);
  // With no value for `open`, the window follows its schedule again.
  void override_window(const Caller& caller, const std::string& name, std::optional<bool> open,
                       std::optional<Duration> span, Time now);
  Notes expedite(const Caller& caller, JobId job, bool dry_run, Time now);

  void keep_receipt(Receipt receipt);

  HostId host_connected(const HostFacts& facts, const std::vector<AttemptReport>& known, Time now);
  void host_reported(HostId host, const AttemptReport& report, Time now);
  void host_disconnected(HostId host, Time now);

  // While stopping, nothing starts.
  void note_usage(HostId host, const LiveUsage& usage);
  void set_stopping(bool stopping);

  // Acts on deadlines, starts what can start, and hands over all that has built up since the last call.
  [[nodiscard]] Effects take_effects(Time now);
  // When `take_effects` must next be called if no event comes first.
  [[nodiscard]] Time next_deadline() const;

  [[nodiscard]] const State& state() const { return state_; }

 private:
  void advance_to(Time now);
  void drop_unstarted_immediate_jobs();
  void save_progress_and_usage();

  State state_;
};

}  // namespace nightjar

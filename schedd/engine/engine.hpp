#pragma once

#include <string>
#include <vector>

#include "schedd/engine/membership.hpp"
#include "schedd/engine/retry.hpp"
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
  Submitted submit(const Caller& caller, std::vector<Submission> steps, Time now);
  // The pasts must be current.
  std::vector<Retried> retry(const Caller& caller, std::vector<RetryOrder> orders, const JobPasts& pasts, Time now);
  Controlled control(const Caller& caller, const Control& request, Time now);
  void alter(const Caller& caller, const Alteration& request, std::optional<Blob> environment, Time now);
  SwitchedQueues switch_queues(const Caller& caller, const SwitchQueues& request, Time now);
  Notes apply_policy(const Caller& caller, PolicyVersion version, Policy policy, bool dry_run, Time now);
  // With no value for `open`, the window follows its schedule again.
  void override_window(const Caller& caller, const std::string& name, std::optional<bool> open,
                       std::optional<Duration> span, Time now);
  Notes expedite(const Caller& caller, JobId job, bool dry_run, Time now);
  void invite(const Caller& caller, Invitation invitation, Time now);
  std::size_t revoke_invitations(const Caller& caller, const std::string& secret_hash, Time now);
  AccessToken add_token(const Caller& caller, AccessToken token, Time now);
  void revoke_tokens(const Caller& caller, const std::vector<AccessToken>& tokens, Time now);
  void enrol(const std::string& secret_hash, const std::string& name, const std::string& key_hash, Time now);
  Notes manage_hosts(const Caller& caller, const ManageHosts& request, const std::string& own_host, Time now);
  Notes book_maintenance(const Caller& caller, Maintenance outage, Time now);
  Notes cancel_maintenance(const Caller& caller, std::uint32_t id, Time now);

  void keep_receipt(Receipt receipt);
  Notes manage_application(const Caller& caller, const ManageApplication& request, Time now);
  // They count as fetched `at` that time. `bytes` is the size of those that had not been before.
  void note_fetched(UserId owner, const std::vector<AttemptKey>& attempts, Bytes bytes, Time at);
  void drop_results(const std::vector<AttemptKey>& attempts);
  void prune(const std::vector<JobId>& jobs);
  void keep_authority(Authority authority);

  // The credential must have been checked.
  HostId host_connected(const HostFacts& facts, const std::vector<AttemptReport>& known, Time now,
                        const Credential& credential = {});
  void host_reported(HostId host, const AttemptReport& report, Time now);
  void host_disconnected(HostId host, Time now);
  void note_load(HostId host, HostLoad load);
  void note_availability(HostId host, Availability availability, Time now);
  void note_usage(HostId host, const LiveUsage& usage);
  // Nothing starts on a host that is stopping.
  void set_stopping(HostId host, bool stopping);
  // Returns the lease to grant. leases.hpp has the rules.
  Duration renew_lease(HostId host, std::optional<Duration> held);
  void lease_ran_out(HostId host, Time now);

  // Acts on deadlines, starts what can start, and hands over all that has built up since the last call.
  [[nodiscard]] Effects take_effects(Time now);
  // When `take_effects` must next be called if no event comes first.
  [[nodiscard]] Time next_deadline() const;

  [[nodiscard]] const State& state() const { return state_; }

 private:
  void restore_hosts(Snapshot& snapshot);
  void advance_to(Time now);
  void drop_unstarted_immediate_jobs();
  void save_progress_and_usage();

  State state_;
};

}  // namespace nightjar

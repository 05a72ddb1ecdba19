#pragma once

// What passes between the engine and the store: the changes of one commit, and the state that they add up to.

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/ids.hpp"
#include "core/job.pb.h"
#include "core/membership.pb.h"
#include "core/policy.pb.h"
#include "core/units.hpp"

namespace nightjar {

// A script, or a serialised Environment or Design, kept once however many jobs have it.
struct Blob {
  std::string hash;
  std::string content;
};
using SharedBlob = std::shared_ptr<const Blob>;

// The answer given to a request, by which its repeat is recognised.
struct Receipt {
  UserId user{};
  std::string key;
  Time at;
  std::string reply;
};

struct Event {
  Time at;
  std::string kind;
  std::string actor;
  std::optional<JobId> job;
  std::string detail;
  std::string host;
};

// Takes back the failures of tasks that are to run again, and with them the end of their job.
struct Reopening {
  JobId job{};
  std::vector<std::pair<TaskNumber, TaskNumber>> tasks;  // First and last.
  std::vector<TaskNumber> cancellations;                 // The first tasks of records of attempt 0, which go.
};

// In the maps, the last word on a key wins, and an empty value removes it.
struct Changes {
  std::vector<Reopening> reopened;  // These come before the rest.
  std::vector<SharedBlob> blobs;
  std::map<JobId, JobRecord> jobs;
  std::map<JobId, std::optional<JobProgress>> progress;
  std::map<TaskKey, std::optional<TaskPast>> pasts;
  std::map<AttemptKey, std::optional<LiveAttempt>> live_attempts;
  std::vector<AttemptRecord> attempts;
  std::vector<AttemptRecord> late_attempts;  // Each replaces the record of an attempt that was taken for lost.
  std::vector<JobSummary> results;
  std::map<std::string, HostFacts> hosts;
  std::map<std::string, Membership> memberships;
  std::map<std::string, std::optional<Invitation>> invitations;  // By the hash of the secret.
  std::map<std::string, std::optional<Maintenance>> maintenance;
  std::map<std::string, std::optional<AccessToken>> tokens;
  std::optional<Authority> authority;
  std::map<std::string, std::optional<Application>> applications;  // By NAME@VERSION.
  std::vector<StoredResult> stored_results;
  std::map<AttemptKey, Time> fetched;
  std::vector<AttemptKey> dropped_results;
  std::vector<PolicyVersion> policies;
  std::map<std::string, WindowState> windows;
  std::vector<UsageRecord> usage;
  std::map<std::string, QueueSwitches> switches;  // By QUEUE@HOST.
  std::vector<Event> events;
  std::vector<Receipt> receipts;
  std::optional<Time> drop_receipts_before;
  std::vector<JobId> pruned;  // Some thousands of their attempts go, and only sums are kept.
  bool settles_restoration = false;

  [[nodiscard]] bool empty() const {
    return blobs.empty() && jobs.empty() && progress.empty() && pasts.empty() && live_attempts.empty() &&
           attempts.empty() && results.empty() && hosts.empty() && policies.empty() && windows.empty() &&
           usage.empty() && switches.empty() && events.empty() && receipts.empty() && !drop_receipts_before &&
           late_attempts.empty() && memberships.empty() && invitations.empty() && maintenance.empty() && !authority &&
           applications.empty() && stored_results.empty() && fetched.empty() && dropped_results.empty() &&
           reopened.empty() && pruned.empty() && tokens.empty() && !settles_restoration;
  }
};

// All that the engine needs in order to carry on. History is not part of it.
struct Snapshot {
  struct Job {
    std::string record;    // A serialised JobRecord.
    std::string progress;  // And JobProgress.
  };

  // The cluster may have gone on for a while after the backup from which this state comes.
  struct Restoration {
    bool holds_jobs = true;
  };

  std::optional<Restoration> restoration;
  JobId last_job{};
  std::vector<Job> jobs;  // By ascending id.
  std::vector<Blob> blobs;
  std::map<TaskKey, TaskPast> pasts;
  std::vector<LiveAttempt> live_attempts;
  std::vector<HostFacts> hosts;
  std::vector<Membership> memberships;
  std::vector<Invitation> invitations;
  std::vector<AccessToken> tokens;
  std::vector<Maintenance> maintenance;
  std::optional<Authority> authority;
  std::vector<Application> applications;
  std::map<UserId, Bytes> unfetched;  // For each user who has any results.
  PolicyVersion policy;
  std::vector<WindowState> windows;
  std::vector<UsageRecord> usage;
  std::vector<QueueSwitches> switches;
  std::deque<Receipt> receipts;  // Oldest first.
};

}  // namespace nightjar

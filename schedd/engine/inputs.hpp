#pragma once

// What goes into the engine, and what comes out.

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/changes.hpp"
#include "core/requests.pb.h"

namespace nightjar {

struct Caller {
  Identity identity;
  bool administrator = false;

  [[nodiscard]] UserId user() const { return UserId{identity.uid()}; }
  [[nodiscard]] bool may_act_for(UserId owner) const { return administrator || user() == owner; }
};

// For words of a dependency list that match no unfinished job: the finished job that each means, if any.
using FinishedJobs = std::map<std::string, std::optional<JobSummary>>;

struct Submission {
  JobSpec spec;
  Blob script;
  Blob environment;
  FinishedJobs finished;
  std::map<std::string, std::vector<JobId>> batches;  // What each name in --after-ok or --after-fail means.
  bool must_be_runnable = false;                      // -w e
  bool may_outrank_others = true;
};

struct JobPayload {
  std::string record;  // A serialised JobRecord.
  SharedBlob script;
  SharedBlob environment;
};

// A host carries these out in the order of the fields.
struct HostOrders {
  std::vector<AttemptKey> recorded;
  std::map<JobId, JobPayload> jobs;
  std::vector<LiveAttempt> starts;
  std::vector<LiveAttempt> steers;  // Each says whether the attempt is to be suspended, and whether to stop.
};

struct Mail {
  std::string record;  // A serialised JobRecord.
  std::string event;   // Completes "Job 7 (fit) ".
  std::string body;
};

// Nothing else here may be acted on until the changes are committed.
struct Effects {
  std::uint64_t batch = 0;  // Counts the calls of take_effects.
  Changes changes;
  std::map<HostId, HostOrders> orders;
  std::vector<JobId> parked;  // Jobs of which a task has just gone into error.
  std::vector<Mail> mail;
  std::size_t submitted_bytes = 0;
};

}  // namespace nightjar

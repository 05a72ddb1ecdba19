#pragma once

// What goes into the engine, and what comes out.

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/changes.hpp"
#include "core/input_error.hpp"
#include "core/requests.pb.h"
#include "core/text.hpp"

namespace nightjar {

enum class Role : std::uint8_t { user, cluster_operator, administrator };

struct Caller {
  Identity identity;
  Role role = Role::user;
  bool owns_cluster = false;  // It could read the database anyway.
  std::string token;          // The hash of the one that it came with, if any.

  [[nodiscard]] UserId user() const { return UserId{identity.uid()}; }
  [[nodiscard]] bool operates() const { return role >= Role::cluster_operator; }
  // To see a job's private parts, or change what it runs. No role allows that.
  [[nodiscard]] bool may_act_for(UserId owner) const { return owns_cluster || user() == owner; }
  // `act` completes "only an operator may". Throws InputError.
  void require(Role least, std::string_view act) const {
    if (role >= least) return;
    throw InputError(Fault::forbidden,
                     formatted("only an {} may {}",
                               least == Role::administrator ? "administrator" : "operator or administrator", act));
  }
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
  Blob design;
  std::vector<Dependency> edges;  // To earlier steps of its flow.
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
  std::vector<LiveAttempt> steers;   // Each says whether the attempt is to be suspended, and whether to stop.
  std::optional<LiveAttempt> probe;  // Of no job: it shows whether a task could start.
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
  std::vector<JobId> parked;  // Jobs that have just been halted, or of which a task has just gone into error.
  std::vector<Mail> mail;
  std::vector<AttemptKey> unwanted_streams;
  std::vector<AttemptKey> unwanted_files;
  std::vector<TaskKey> unwanted_checkpoints;
  std::size_t submitted_bytes = 0;
};

}  // namespace nightjar

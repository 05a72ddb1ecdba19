#pragma once

// The engine's picture of the cluster: unfinished jobs only. Every task of such a job is in exactly one of four
// conditions: in `waiting`, running in `attempts`, parked with an error in `pasts`, or counted as finished.

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/task_set.hpp"
#include "policies/matching.hpp"
#include "policies/order.hpp"
#include "schedd/engine/inputs.hpp"
#include "schedd/engine/receipts.hpp"

namespace nightjar {

// One owner's jobs with equal needs. If one of them does not fit, none does, so a pass tries only the first.
struct RequestClass {
  std::string key;
  Demand demand;
  std::size_t members = 0;
  std::set<std::pair<Rank, JobId>> ready;  // The members that have a task free to start.
};

struct Job {
  struct Successor {
    JobId job;
    Dependency::Kind kind;
  };

  JobId id{};
  UserId owner{};
  int priority = 0;
  std::string name;
  Time submitted;
  Time start_after;
  ArrayShape shape;
  std::uint32_t max_running = 0;
  std::uint32_t retries = 0;
  bool rerunnable = false;
  bool awaits_failure = false;
  JobPayload payload;  // The rest of the job stays serialised, which takes a fraction of the memory.
  RequestClass* request_class = nullptr;

  TaskSet waiting;
  TaskSet held;
  std::uint32_t running = 0;
  std::uint32_t in_error = 0;
  std::uint32_t succeeded = 0;
  std::uint32_t failed = 0;
  std::uint32_t unfinished_predecessors = 0;
  std::string first_failure;
  std::vector<Successor> successors;
  std::optional<std::set<std::pair<Rank, JobId>>::iterator> place_in_class;

  [[nodiscard]] JobRecord record() const;
  [[nodiscard]] const Demand& demand() const { return request_class->demand; }
};

struct Host {
  HostFacts facts;
  Amounts booked;
  bool connected = false;
  Time set_aside_until;
  std::string fault;
  std::set<AttemptKey> attempts;  // Those with a share here.

  [[nodiscard]] Amounts free() const { return capacity_of(facts) - booked; }
  [[nodiscard]] bool is_usable(Time now) const { return connected && set_aside_until <= now; }
};

struct State {
  struct BlobUse {
    SharedBlob blob;
    std::size_t jobs = 0;
  };

  Time now;
  JobId last_job{};
  bool stopping = false;
  std::unique_ptr<Order> order = make_fifo_order();

  std::map<JobId, Job> jobs;
  std::set<std::pair<std::string_view, JobId>> jobs_by_name;
  std::map<AttemptKey, LiveAttempt> attempts;
  std::map<TaskKey, TaskPast> pasts;
  std::vector<Host> hosts;
  std::map<std::string, HostId> hosts_by_name;
  std::map<UserId, std::string> user_names;
  std::unordered_map<std::string, BlobUse> blobs;
  std::unordered_map<std::string, RequestClass> classes;
  std::set<RequestClass*> ready_classes;
  std::set<std::pair<Time, JobId>> start_times;
  Receipts receipts;

  bool pass_due = false;
  std::vector<JobId> complete_jobs;  // No task is left; retire_complete_jobs removes them.
  std::set<JobId> progressed_jobs;
  Effects effects;

  [[nodiscard]] Host& host(HostId id) { return hosts[raw(id)]; }
  [[nodiscard]] const Host& host(HostId id) const { return hosts[raw(id)]; }
  [[nodiscard]] HostId host_of(const HostShare& share) const { return hosts_by_name.at(share.host()); }

  void log_event(std::string kind, std::string actor, std::optional<JobId> job, std::string detail) {
    effects.changes.events.push_back({now, std::move(kind), std::move(actor), job, std::move(detail)});
  }
};

template <class Iterator>
struct Slice {
  Iterator first;
  Iterator last;
  [[nodiscard]] Iterator begin() const { return first; }
  [[nodiscard]] Iterator end() const { return last; }
};

// The entries of `attempts` or `pasts` that belong to one job.
template <class Map>
[[nodiscard]] auto entries_of(Map& map, JobId job) {
  return Slice<decltype(map.begin())>{map.lower_bound({job}), map.lower_bound({JobId{raw(job) + 1}})};
}

}  // namespace nightjar

#pragma once

#include <atomic>

#include "schedd/archive.hpp"
#include "wire/cluster_folder.hpp"

namespace nightjar {

// Runs the policy's `on_completion` for each job that ends, one at a time, on a thread of its own. Like mail, it is a
// courtesy: a failure is only logged.
class CompletionHook {
 public:
  CompletionHook(Archive& archive, ClusterFolder folder, UserId owner)
      : archive_(archive), folder_(std::move(folder)), owner_(owner) {}

  void announce(const std::string& hook, const std::vector<JobSummary>& ended);

 private:
  void run(const std::string& hook, const JobDetail& job) const;

  Archive& archive_;
  ClusterFolder folder_;
  UserId owner_;
  std::atomic<std::size_t> queued_bytes_ = 0;
  Worker worker_;
};

}  // namespace nightjar

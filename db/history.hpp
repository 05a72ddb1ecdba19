#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/ids.hpp"
#include "core/requests.pb.h"

namespace nightjar {

class Session;

// Reads what has finished, on a connection of its own. After any exception it must be thrown away.
class History {
 public:
  explicit History(const std::string& url);
  ~History();

  // Jobs that are unfinished or unknown are left out.
  [[nodiscard]] std::vector<JobSummary> results(const std::vector<JobId>& jobs);
  [[nodiscard]] std::vector<JobRecord> records(const std::vector<JobId>& jobs);
  // The owner's newest finished job whose name matches.
  [[nodiscard]] std::optional<JobId> newest_finished(UserId owner, const std::string& pattern);

  struct Page {
    std::vector<AttemptRecord> attempts;
    std::optional<AttemptKey> continue_after;
  };
  // In order of job, task and attempt. A row for many tasks is included if its span meets the selector's range.
  [[nodiscard]] Page attempts(const JobSelector& selector, AttemptKey after);

 private:
  std::unique_ptr<Session> session_;
};

}  // namespace nightjar

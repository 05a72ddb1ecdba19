#pragma once

#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/changes.hpp"
#include "core/text.hpp"

namespace nightjar {

// Numbered as in docs/architecture.md.
struct BrokenPromise : std::runtime_error {
  BrokenPromise(int which, const std::string& how)
      : runtime_error(formatted("promise {}: {}", which, how)), number(which) {}
  int number;
};

// Knows what really happened, and throws BrokenPromise as soon as that, or the record of it, goes wrong.
class Referee {
 public:
  explicit Referee(const Duration& now) : now_(now) {}

  template <class... Args>
  void note(fmt::format_string<Args...> pattern, Args&&... arguments) {
    if (keeps_log) append(log, "{:8.2f} {}\n", seconds(now_), formatted(pattern, std::forward<Args>(arguments)...));
  }

  void acknowledged(const std::string& name, JobId job);
  void ordered(const std::string& host, const LiveAttempt& attempt);
  // Of the process that holds a host's share of an attempt.
  void started(const std::string& host, AttemptKey attempt);
  void set_frozen(const std::string& host, AttemptKey attempt, bool frozen);
  void ended(const std::string& host, AttemptKey attempt, std::optional<std::uint32_t> own_status);
  // It rebooted, lost a shepherd or was out of touch for a lease, which may cost it the tasks that it has been given.
  void harmed(const std::string& host);
  void asked_to_delete(JobId job) { deletable_.insert(job); }

  void committed(const Changes& changes);
  void check_store(const Changes& stored) const;
  // Once every fault is mended, and the queue has had time to empty.
  void check_end(const Changes& stored) const;

  bool keeps_log = false;
  std::string log;

 private:
  struct Run {
    LiveAttempt booked;
    std::set<std::string> started_on;
    std::map<std::string, bool> frozen_on;  // Where it has a process.
    std::optional<std::uint32_t> own_status;
    bool is_harmed = false;

    [[nodiscard]] const std::string& lead() const { return booked.shares(0).host(); }
    [[nodiscard]] bool is_active() const { return frozen_on.contains(lead()) && !frozen_on.at(lead()); }
  };

  void check_alone(AttemptKey attempt) const;
  void check_record(const AttemptRecord& record);

  const Duration& now_;
  std::map<std::string, JobId> stored_names_;
  std::map<JobId, std::string> acknowledged_;
  std::map<AttemptKey, Run> runs_;
  std::set<TaskKey> decided_;
  std::set<JobId> retired_;
  std::set<JobId> deletable_;
};

[[nodiscard]] inline std::string text_of(AttemptKey key) {
  return formatted("{}.{}#{}", raw(key.job), key.task, key.number);
}

}  // namespace nightjar

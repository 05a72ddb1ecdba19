#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "schedd/engine/want.hpp"

namespace nightjar {

// One queue's candidates in its own order, for one kind of access to hosts: the first job of each ready class, and
// each task that the scheduler has suspended.
class Lane {
 public:
  enum class Members : std::uint8_t { expedited, ordinary, all };

  struct Candidate {
    const RequestClass* request_class;
    const Attempt* suspended;
  };

  Lane(const State& state, QueueIndex queue, Access access, Members members);

  [[nodiscard]] QueueIndex queue() const { return queue_; }
  [[nodiscard]] Access access() const { return access_; }
  [[nodiscard]] bool empty() const { return heap_.empty(); }

  [[nodiscard]] JobId first_job() const { return heap_.front().job; }
  // Takes out the one that goes next. Ranks are worked out again as starts change them.
  [[nodiscard]] std::optional<Want> pop();
  // Offers the class's next job, after one of its tasks has started.
  void push(const RequestClass& request_class);
  void note_change() { ++changes_; }
  void clear() { heap_.clear(); }

 private:
  struct Entry {
    std::uint8_t stage;
    Rank rank;
    JobId job;
    bool is_new;
    AttemptKey attempt;
    Candidate candidate;
    std::uint64_t changes;

    [[nodiscard]] bool operator<(const Entry& other) const {  // The heap keeps its greatest on top.
      return std::tie(stage, rank, job, is_new, attempt) >
             std::tie(other.stage, other.rank, other.job, other.is_new, other.attempt);
    }
  };

  [[nodiscard]] const Job& job_of(const Candidate& candidate) const;
  void push(const Candidate& candidate);

  const State* state_;
  QueueIndex queue_;
  Access access_;
  std::map<UserId, int> top_priority_;
  std::vector<Entry> heap_;
  std::uint64_t changes_ = 0;
};

}  // namespace nightjar

#pragma once

#include "schedd/archive.hpp"

namespace nightjar {

// Answers `collect` and `report`, and prunes the history that they read. Requests throw InputError.
class Reports {
 public:
  Reports(EventLoop& loop, Leader& leader, Archive& archive, std::string database)
      : leader_(leader),
        archive_(archive),
        slow_archive_(loop, leader, std::move(database)),
        pruning_(loop.timer([this] { prune(); })) {}

  void collect(const std::shared_ptr<Client>& client, const wire::Collect& request);
  void report(const std::shared_ptr<Client>& client, const wire::AskReport& request);

  // On leading, and when the policy changes.
  void plan_pruning();

 private:
  void prune();

  Leader& leader_;
  Archive& archive_;
  Archive slow_archive_;  // A report may take minutes, and must not keep other questions waiting.
  std::unique_ptr<Timer> pruning_;
  Time pruned_until_;  // No job that ended before this has attempts left.
};

}  // namespace nightjar

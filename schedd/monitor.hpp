#pragma once

#include <vector>

#include "schedd/client.hpp"

namespace nightjar {

// The cluster in figures: now, over the last day, and counted since the scheduler started. None of it is stored.
class Monitor {
 public:
  Monitor(EventLoop& loop, Leader& leader);

  void on_committed(const Effects& effects);
  void answer(const std::shared_ptr<Client>& client, const wire::AskOverview& request);

 private:
  struct Sample {
    Time at;
    double slots = 0;
    double used_slots = 0;
    double waiting_tasks = 0;
  };

  [[nodiscard]] Sample sample() const;
  void remember();
  void add_series(wire::Overview& overview, Duration span) const;

  Leader& leader_;
  std::unique_ptr<Timer> timer_;
  bool is_due_ = false;
  std::vector<Sample> series_;  // Each holds until the next, so an idle cluster needs none.
  wire::Overview::Counters counters_;
};

}  // namespace nightjar

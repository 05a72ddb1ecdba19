#pragma once

#include <map>
#include <memory>
#include <set>

#include "schedd/archive.hpp"

namespace nightjar {

// Clients that wait for jobs to finish.
class Watches {
 public:
  Watches(EventLoop& loop, Leader& leader, Archive& archive) : loop_(loop), leader_(leader), archive_(archive) {}

  // Throws InputError.
  void add(const std::shared_ptr<Client>& client, const wire::Watch& request);
  void on_committed(const Effects& effects);

 private:
  struct Watch;

  void add_by_name(const std::shared_ptr<Client>& client, wire::Watch request);
  void answer(Watch& watch);

  EventLoop& loop_;
  Leader& leader_;
  Archive& archive_;
  std::set<std::pair<JobId, Watch*>> by_job_;
};

}  // namespace nightjar

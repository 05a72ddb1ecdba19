#pragma once

#include <deque>
#include <set>

#include "schedd/client.hpp"

namespace nightjar {

// Tells those who follow the cluster what has changed, a few times a second at most, however busy it is.
class Newsroom {
 public:
  explicit Newsroom(EventLoop& loop);

  void on_committed(const Effects& effects);
  // When changes may have gone unseen.
  void start_afresh();
  void follow(const std::shared_ptr<Client>& client, std::uint64_t cursor);

 private:
  void publish();
  void answer(Client& client, std::uint64_t cursor) const;

  EventLoop& loop_;
  std::unique_ptr<Timer> timer_;
  bool is_due_ = false;
  Duration followed_until_{};
  std::uint64_t cursor_;  // Of the newest issue. It starts from the clock, so that one from another run is unknown.
  wire::News coming_;
  std::set<JobId> coming_jobs_;
  std::deque<wire::News> issues_;
  std::vector<ClientRef> followers_;
};

}  // namespace nightjar

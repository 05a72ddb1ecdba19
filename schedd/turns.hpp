#pragma once

#include <deque>
#include <functional>
#include <map>

#include "core/ids.hpp"
#include "wire/event_loop.hpp"

namespace nightjar {

// Shares the scheduler's thread among users. One who keeps it busy gets an eighth of it while others are about, and
// else nearly all, in slices short enough for a newcomer not to notice.
class Turns {
 public:
  explicit Turns(EventLoop& loop) : loop_(loop) {}

  // Does the work now or later, in order for each user. `commits` is for work that the database has a part in.
  void take(UserId user, bool commits, std::function<void()> work);

 private:
  struct Errand {
    std::function<void()> work;
    bool commits;
  };

  struct Account {
    Duration paid_until{};
    std::deque<Errand> waiting;
    std::unique_ptr<Timer> timer;
  };

  void run(UserId user, Account& account, const Errand& errand);
  void resume(UserId user);

  EventLoop& loop_;
  std::map<UserId, Account> accounts_;
  UserId last_user_{};
  Duration last_seen_{};
  Duration other_seen_{};  // When anyone but that user last asked.
};

}  // namespace nightjar

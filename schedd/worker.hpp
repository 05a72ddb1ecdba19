#pragma once

#include <thread>

#include "wire/event_loop.hpp"

namespace nightjar {

// A thread for calls that block, such as those to the database.
class Worker {
 public:
  Worker() = default;
  ~Worker() { loop_.stop(); }

  [[nodiscard]] EventLoop& loop() { return loop_; }

 private:
  EventLoop loop_;
  std::jthread thread_{[this] { loop_.run(); }};
};

}  // namespace nightjar

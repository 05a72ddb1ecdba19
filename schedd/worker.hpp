#pragma once

#include <thread>

#include "wire/event_loop.hpp"

namespace nightjar {

// A thread for calls that block, such as those to the database.
class Worker {
 public:
  Worker() = default;
  ~Worker() { stop(); }

  void stop() {
    loop_.stop();
    if (thread_.joinable()) thread_.join();
  }

  [[nodiscard]] EventLoop& loop() { return loop_; }

 private:
  EventLoop loop_;
  std::jthread thread_{[this] { loop_.run(); }};
};

}  // namespace nightjar

#pragma once

#include <condition_variable>
#include <mutex>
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

// Sleeps, and says whether the thread is still wanted.
inline bool rest(const std::stop_token& stop, Duration span) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  if (span > Duration{}) std::condition_variable_any().wait_for(lock, stop, span, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace nightjar

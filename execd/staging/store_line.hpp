#pragma once

#include <atomic>
#include <mutex>
#include <stop_token>

#include "execd/uplink.hpp"
#include "wire/client.pb.h"
#include "wire/transfer.hpp"

namespace nightjar {

// Lets other threads ask the scheduler's store, through the uplink and within a donor's bandwidth.
class StoreLine {
 public:
  StoreLine(EventLoop& loop, Uplink& uplink) : loop_(loop), uplink_(uplink) {}

  // It waits for as long as no scheduler answers. It throws InputError for a refusal, and Cancelled.
  [[nodiscard]] AskStore asker(std::stop_token stop);

  void limit_rate(std::uint64_t bytes_per_second) { rate_ = bytes_per_second; }
  // Results still go out, since they are what frees the disk.
  void pause_reading(bool paused) { is_paused_ = paused; }

 private:
  [[nodiscard]] wire::FileReply ask(const std::stop_token& stop, const wire::FileRequest& request);
  // Nothing if the connection broke.
  [[nodiscard]] std::future<std::optional<wire::Reply>> send(std::shared_ptr<const wire::Request> request);
  [[nodiscard]] Duration book_turn(std::size_t bytes);

  EventLoop& loop_;
  Uplink& uplink_;
  std::atomic<std::uint64_t> rate_ = 0;
  std::atomic<bool> is_paused_ = false;
  std::mutex mutex_;
  Duration free_from_{};
  std::map<const void*, std::unique_ptr<Link>> links_;  // Touched only on the loop's thread.
};

}  // namespace nightjar

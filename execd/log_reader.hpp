#pragma once

#include <map>

#include "wire/accounts.hpp"
#include "wire/cluster_folder.hpp"
#include "wire/console.pb.h"
#include "wire/event_loop.hpp"

namespace nightjar {

// Reads pieces of tasks' output for the scheduler, each in a nightjar-peek that has only the task's rights.
class LogReader {
 public:
  LogReader(EventLoop& loop, ClusterFolder folder, std::string host, bool is_donor)
      : loop_(loop), folder_(std::move(folder)), host_(std::move(host)), is_donor_(is_donor) {}

  void take_call(const wire::LogCall& call, std::unique_ptr<Link> stream);

 private:
  struct Reading {
    std::unique_ptr<Link> stream;
    std::shared_ptr<void> pipe;
    std::string answer;
  };

  [[nodiscard]] Fd start(const wire::LogCall& call);

  EventLoop& loop_;
  ClusterFolder folder_;
  std::string host_;
  bool is_donor_;
  AccountCache accounts_;
  std::map<std::uint64_t, Reading> readings_;
  std::uint64_t last_number_ = 0;
};

}  // namespace nightjar

#pragma once

#include "schedd/archive.hpp"
#include "schedd/host_links.hpp"

namespace nightjar {

// Finds the output of a task's latest attempt. What is in a file is read by the host where the task ran, as its owner.
class LogFinder {
 public:
  LogFinder(EventLoop& loop, Leader& leader, Archive& archive, HostLinks& hosts)
      : loop_(loop), leader_(leader), archive_(archive), hosts_(hosts) {}

  // Throws InputError.
  void read(const std::shared_ptr<Client>& client, wire::ReadLog request);

 private:
  void read_running(const std::shared_ptr<Client>& client, const wire::ReadLog& request, const Attempt& attempt);
  void ask_host(const std::shared_ptr<Client>& client, const std::string& host, wire::LogCall call,
                const wire::LogPiece& known);

  EventLoop& loop_;
  Leader& leader_;
  Archive& archive_;
  HostLinks& hosts_;
};

}  // namespace nightjar

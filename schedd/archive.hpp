#pragma once

#include <functional>
#include <memory>
#include <string>

#include "db/history.hpp"
#include "schedd/client.hpp"
#include "schedd/leader.hpp"

namespace nightjar {

// Runs history queries on a thread and connection of their own, so that they never hold up dispatch.
class Archive {
 public:
  // Runs on the main thread with what the query found, if the client is still there. It may throw InputError.
  using Sequel = std::function<void(const std::shared_ptr<Client>&)>;

  Archive(EventLoop& loop, Leader& leader, std::string database)
      : loop_(loop), leader_(leader), database_(std::move(database)) {}

  // The query sees every job that has left the engine by now. If it fails, the client is told to ask again, unless that
  // is an InputError.
  void query(const ClientRef& client, std::function<Sequel(History&)> query);
  // The same for nobody. What it returns runs on the main thread, and a failure is only logged.
  void chore(std::function<std::function<void()>(History&)> work);

 private:
  EventLoop& loop_;
  Leader& leader_;
  std::string database_;
  std::unique_ptr<History> history_;  // Touched only on the reader's thread.
  Worker reader_;
};

// Throws InputError unless the caller may see the job's private parts.
[[nodiscard]] JobRecord record_for(History& history, const Caller& caller, JobId job);

[[nodiscard]] inline Archive::Sequel sending(wire::Reply reply) {
  return [held = std::make_shared<wire::Reply>(std::move(reply))](const auto& client) { client->reply(*held); };
}

}  // namespace nightjar

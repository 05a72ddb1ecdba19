#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "schedd/administration.hpp"
#include "schedd/commands.hpp"
#include "schedd/host_links.hpp"
#include "schedd/mailer.hpp"
#include "schedd/queries.hpp"
#include "schedd/watches.hpp"
#include "wire/accounts.hpp"

namespace nightjar {

// Accepts connections, establishes who is calling, and hands each request to the part that deals with it.
class Server {
 public:
  // `owner` administers the cluster. Unless that is root, nobody else is served.
  Server(EventLoop& loop, Fd listener, const std::string& database, PluginFinder plugins, UserId owner);

 private:
  void accept(Fd socket);
  void on_frame(const std::shared_ptr<Client>& client, std::string_view frame);
  void handle(const std::shared_ptr<Client>& client, wire::Request& request);
  void name_caller(Identity& identity);
  void pause(const std::shared_ptr<Client>& client);
  void status(const std::shared_ptr<Client>& client);
  void inspect(const std::shared_ptr<Client>& client, const Inspect& request);
  void drop(const Client& client);
  void drop_all();

  EventLoop& loop_;
  UserId owner_;
  Leader leader_;
  Archive archive_;
  Commands commands_{leader_, archive_};
  Administration administration_{leader_, archive_};
  Queries queries_{leader_, archive_};
  Watches watches_{loop_, leader_, archive_};
  HostLinks hosts_{leader_};
  Mailer mailer_;
  AccountCache accounts_;
  std::map<UserId, std::size_t> connections_of_;
  std::size_t pausing_clients_ = 0;
  std::map<const Client*, std::shared_ptr<Client>> clients_;
};

}  // namespace nightjar

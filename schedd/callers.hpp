#pragma once

#include "schedd/client.hpp"
#include "wire/accounts.hpp"

namespace nightjar {

// Decides who a client is, and in what role. docs/security.md gives the rules.
class Callers {
 public:
  // `owner` administers the cluster. Unless that is root, nobody else is served.
  explicit Callers(UserId owner) : owner_(owner) {}

  // Sets the client's caller. Throws InputError if its identity will not do for the request.
  void identify(Client& client, const wire::Request& request, const State& state);
  [[nodiscard]] std::string owner_name();

 private:
  void identify_by_token(Caller& caller, const wire::Request& request, const State& state);

  UserId owner_;
  AccountCache accounts_{AccountCache::Groups::unwanted};
};

}  // namespace nightjar

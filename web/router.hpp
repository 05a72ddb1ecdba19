#pragma once

#include "policies/strategies.hpp"
#include "web/assets.hpp"
#include "web/places.hpp"
#include "wire/cluster_folder.hpp"

namespace nightjar {

struct Route;

// Finds out who asks, keeps each user within bounds, and calls the request's handler. Any thread may call it.
class Router {
 public:
  Router(ClusterFolder folder, PluginFinder plugins);
  ~Router();

  void handle(Exchange& exchange);

 private:
  void answer_health(Exchange& exchange) const;
  void handle_call(Exchange& exchange);

  ClusterFolder folder_;
  PluginFinder plugins_;
  Assets assets_;
  std::vector<Route> routes_;
  Places places_;
};

}  // namespace nightjar

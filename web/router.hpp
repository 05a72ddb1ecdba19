#pragma once

#include <mutex>

#include "policies/strategies.hpp"
#include "web/assets.hpp"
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
  // One of so many of its kind, until the result is destroyed. Throws HttpError.
  [[nodiscard]] std::shared_ptr<void> take_place(const std::string& kind, std::size_t most);

  ClusterFolder folder_;
  PluginFinder plugins_;
  Assets assets_;
  std::vector<Route> routes_;
  std::mutex mutex_;
  std::map<std::string, std::size_t> places_;
};

}  // namespace nightjar

#pragma once

#include <memory>

#include "policies/strategies.hpp"
#include "wire/settings.hpp"

namespace nightjar {

// The console, the REST interface and the metrics. It is one more client of the scheduler's socket, with no rights but
// those of each request's token.
class WebSite {
 public:
  // Opens all that needs privileges. Throws std::runtime_error.
  WebSite(const ClusterFolder& folder, const Settings& settings, PluginFinder plugins);
  ~WebSite();

  [[nodiscard]] const std::string& url() const { return url_; }
  // Starts its threads.
  void open();

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
  std::string url_;
};

}  // namespace nightjar

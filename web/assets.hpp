#pragma once

#include <map>

#include "web/http.hpp"

namespace nightjar {

// The console's files, opened once so that the service account need not be able to reach them.
class Assets {
 public:
  Assets();

  // Says whether there is one of that name.
  bool serve(Exchange& exchange, const std::string& name) const;
  [[nodiscard]] std::string read(const std::string& name) const;

 private:
  std::map<std::string, Fd> files_;
};

}  // namespace nightjar

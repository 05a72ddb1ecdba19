#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "core/units.hpp"

namespace nightjar {

// Bounds how many requests of a kind are under way. Any thread may call it.
class Places {
 public:
  // Until the result is destroyed. Throws HttpError if none comes free in time.
  [[nodiscard]] std::shared_ptr<void> take(const std::string& kind, std::size_t most, Duration patience = {});

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  std::map<std::string, std::size_t> taken_;
};

}  // namespace nightjar

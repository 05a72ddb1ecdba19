#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "core/changes.hpp"

namespace nightjar {

// The answers to recent requests, so that a request which is sent again is not carried out again.
class Receipts {
 public:
  // Several times as long as any client goes on retrying.
  static constexpr Duration lifetime = std::chrono::minutes(10);

  [[nodiscard]] const std::string* find(UserId user, std::string_view key) const;
  void keep(Receipt receipt);
  [[nodiscard]] Time next_expiry() const;
  void expire(Time now, Changes& changes);

 private:
  std::deque<Receipt> oldest_first_;
  std::map<std::pair<UserId, std::string_view>, const Receipt*> by_key_;
};

}  // namespace nightjar

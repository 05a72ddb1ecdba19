#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <deque>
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

  Receipts() = default;
  explicit Receipts(std::deque<Receipt> oldest_first);

  [[nodiscard]] const std::string* find(UserId user, std::string_view key) const;
  void keep(Receipt receipt);
  [[nodiscard]] Time next_expiry() const;
  void expire(Time now, Changes& changes);

 private:
  using Key = std::pair<UserId, std::string_view>;
  struct ByKey {
    using is_transparent = void;
    static Key key_of(const Key& key) { return key; }
    static Key key_of(const Receipt* receipt) { return {receipt->user, receipt->key}; }
    static std::size_t operator()(const auto& item) { return boost::hash_value(key_of(item)); }
    static bool operator()(const auto& one, const auto& other) { return key_of(one) == key_of(other); }
  };

  // They go a minute after they are found to be old, so a clock that jumps ahead takes none that is still wanted.
  struct Sentence {
    Time older_than;
    Time due;
  };

  std::optional<Sentence> sentence_;
  std::deque<Receipt> oldest_first_;
  boost::unordered_flat_set<const Receipt*, ByKey, ByKey> by_key_;
};

}  // namespace nightjar

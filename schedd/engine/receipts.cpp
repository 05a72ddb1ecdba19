#include "schedd/engine/receipts.hpp"

namespace nightjar {

const std::string* Receipts::find(UserId user, std::string_view key) const {
  const auto found = by_key_.find({user, key});
  return found == by_key_.end() ? nullptr : &found->second->reply;
}

void Receipts::keep(Receipt receipt) {
  const Receipt& kept = oldest_first_.emplace_back(std::move(receipt));
  by_key_.emplace(std::pair<UserId, std::string_view>(kept.user, kept.key), &kept);
}

Time Receipts::next_expiry() const {
  // The extra minute lets them go in batches.
  return oldest_first_.empty() ? never : oldest_first_.front().at + lifetime + std::chrono::minutes(1);
}

void Receipts::expire(Time now, Changes& changes) {
  if (now < next_expiry()) return;
  while (!oldest_first_.empty() && oldest_first_.front().at < now - lifetime) {
    by_key_.erase({oldest_first_.front().user, oldest_first_.front().key});
    oldest_first_.pop_front();
  }
  changes.drop_receipts_before = now - lifetime;
}

}  // namespace nightjar

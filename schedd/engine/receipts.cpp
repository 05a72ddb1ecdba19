#include "schedd/engine/receipts.hpp"

namespace nightjar {

using namespace std::chrono_literals;

Receipts::Receipts(std::deque<Receipt> oldest_first) : oldest_first_(std::move(oldest_first)) {
  by_key_.reserve(oldest_first_.size());
  for (const Receipt& receipt : oldest_first_) by_key_.insert(&receipt);
}

const std::string* Receipts::find(UserId user, std::string_view key) const {
  const auto found = by_key_.find(Key(user, key));
  return found == by_key_.end() ? nullptr : &(*found)->reply;
}

void Receipts::keep(Receipt receipt) { by_key_.insert(&oldest_first_.emplace_back(std::move(receipt))); }

Time Receipts::next_expiry() const {
  return sentence_ ? sentence_->due : oldest_first_.empty() ? never : oldest_first_.front().at + lifetime + 1us;
}

void Receipts::expire(Time now, Changes& changes) {
  if (now < next_expiry()) return;
  if (!sentence_) return void(sentence_ = {now - lifetime, now + 1min});
  const Time limit = std::exchange(sentence_, std::nullopt)->older_than;
  while (!oldest_first_.empty() && oldest_first_.front().at < limit) {
    by_key_.erase(&oldest_first_.front());
    oldest_first_.pop_front();
  }
  changes.drop_receipts_before = limit;
}

}  // namespace nightjar

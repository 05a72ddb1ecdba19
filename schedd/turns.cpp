#include "schedd/turns.hpp"

namespace nightjar {
namespace {

using namespace std::chrono_literals;

constexpr Duration burst = 200ms;
constexpr Duration longest_debt = 1s;
constexpr Duration slice = 500us;
constexpr Duration cost_of_a_commit = 100us;
constexpr Duration presence = 2s;

}  // namespace

void Turns::take(UserId user, bool commits, std::function<void()> work) {
  Account& account = accounts_[user];
  const Duration now = since_boot();
  if (std::exchange(last_user_, user) != user) other_seen_ = last_seen_;
  last_seen_ = now;
  if (account.waiting.empty() && account.paid_until <= now) return run(user, account, {std::move(work), commits});
  account.waiting.push_back({std::move(work), commits});
  if (!account.timer) account.timer = loop_.timer([this, user] { resume(user); });
  if (account.waiting.size() == 1) account.timer->set(account.paid_until - now);
}

void Turns::run(UserId user, Account& account, const Errand& errand) {
  const Duration began = since_boot();
  errand.work();
  const Duration now = since_boot();
  const bool is_contended = began < (user == last_user_ ? other_seen_ : last_seen_) + presence;
  const Duration price =
      is_contended ? 8 * (now - began + (errand.commits ? cost_of_a_commit : 0us)) : (now - began) * 9 / 8;
  account.paid_until = std::min(std::max(account.paid_until, began - burst) + price, now + longest_debt);
}

void Turns::resume(UserId user) {
  Account& account = accounts_.at(user);
  for (const Duration end = since_boot() + slice; !account.waiting.empty();) {
    const Duration now = since_boot();
    if (now > end || account.paid_until > now)
      return account.timer->set(std::max(Duration{}, account.paid_until - now));
    const Errand errand = std::move(account.waiting.front());
    account.waiting.pop_front();
    run(user, account, errand);
  }
}

}  // namespace nightjar

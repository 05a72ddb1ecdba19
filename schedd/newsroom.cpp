#include "schedd/newsroom.hpp"

namespace nightjar {
namespace {

using namespace std::chrono_literals;

constexpr Duration between_issues = 250ms;
constexpr Duration longest_wait = 15s;
constexpr std::size_t kept_issues = 40;
constexpr std::size_t most_jobs = 2000;  // In one issue.

}  // namespace

Newsroom::Newsroom(EventLoop& loop)
    : loop_(loop),
      timer_(loop.timer([this] { publish(); })),
      cursor_(static_cast<std::uint64_t>(micros(wall_clock()))) {}

void Newsroom::start_afresh() {
  ++cursor_;
  issues_.clear();
}

void Newsroom::on_committed(const Effects& effects) {
  const Changes& changes = effects.changes;
  if (changes.empty()) return;
  if (since_boot() > followed_until_) return start_afresh();
  coming_.set_everything(coming_.everything() || coming_jobs_.size() + changes.progress.size() > most_jobs);
  if (!coming_.everything()) {
    for (const auto& [job, progress] : changes.progress) coming_jobs_.insert(job);
    coming_.mutable_ended()->Add(changes.results.begin(), changes.results.end());
  }
  coming_.set_policy(coming_.policy() || !changes.policies.empty() || !changes.windows.empty());
  coming_.set_hosts(coming_.hosts() || !changes.hosts.empty() || !changes.memberships.empty() ||
                    !changes.maintenance.empty() ||
                    std::ranges::any_of(changes.events, [](const Event& event) { return !event.host.empty(); }));
  if (!std::exchange(is_due_, true)) timer_->set(between_issues);
}

void Newsroom::publish() {
  is_due_ = false;
  for (const JobId job : std::exchange(coming_jobs_, {})) coming_.add_jobs(raw(job));
  issues_.push_back(std::exchange(coming_, {}));
  if (issues_.size() > kept_issues) issues_.pop_front();
  ++cursor_;
  for (const ClientRef& follower : std::exchange(followers_, {})) {
    if (const auto client = follower.lock()) client->pending.reset(), answer(*client, cursor_ - 1);
  }
}

void Newsroom::answer(Client& client, std::uint64_t cursor) const {
  wire::Reply reply;
  wire::News& news = *reply.mutable_news();
  news.set_everything(cursor > cursor_ || cursor_ - cursor > issues_.size());
  for (std::size_t back = news.everything() ? 0 : cursor_ - cursor; back > 0; --back)
    news.MergeFrom(issues_[issues_.size() - back]);
  news.set_cursor(cursor_);
  client.reply(reply);
}

void Newsroom::follow(const std::shared_ptr<Client>& client, std::uint64_t cursor) {
  followed_until_ = since_boot() + 2 * longest_wait;
  if (cursor != cursor_) return answer(*client, cursor);
  std::erase_if(followers_, std::mem_fn(&ClientRef::expired));
  followers_.push_back(client);
  const std::shared_ptr timeout = loop_.timer([this, waiting = client.get(), cursor] {
    std::erase_if(followers_, [&](const ClientRef& each) { return each.lock().get() == waiting; });
    answer(*waiting, cursor);
  });
  timeout->set(longest_wait);
  client->pending = timeout;
}

}  // namespace nightjar

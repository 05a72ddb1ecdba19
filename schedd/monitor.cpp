#include "schedd/monitor.hpp"

#include "core/outcome.hpp"

namespace nightjar {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_span = 24h;

std::int64_t offered_slots(const Host& host) {
  return host.is_usable()
             ? std::max(host.booked.slots(),
                        host.membership.drained().empty() ? host.profile.capacity.slots() - host.withheld.slots() : 0)
             : host.booked.slots();
}

void add_queues(const State& state, wire::Overview& overview) {
  for (QueueIndex index = 0; index < state.queues.size(); ++index) {
    const Queue& rules = state.policy->queues[index];
    const QueueState& now = state.queues[index];
    wire::Overview::Queue& queue = *overview.add_queues();
    queue.set_name(rules.name);
    queue.set_order(rules.order.name);
    queue.set_running_tasks(now.attempts - now.suspended.size());
    queue.set_suspended_tasks(now.suspended.size());
    queue.set_used_slots(now.slots);
    if (rules.window) queue.set_window(state.policy->windows[*rules.window].name);
    queue.set_open(!rules.window || state.windows[*rules.window].is_open());
    for (const Host& host : state.hosts) {
      if (host.profile.access[index] != Access::none) queue.set_slots(queue.slots() + offered_slots(host));
    }
  }
  for (const auto& [key, each] : state.classes) {
    wire::Overview::Queue& queue = *overview.mutable_queues(static_cast<int>(each.queues.front()));
    queue.set_waiting_tasks(queue.waiting_tasks() + each.waiting_tasks);
  }
}

void add_shares(const State& state, wire::Overview& overview) {
  const Time now = wall_clock();
  for (const auto& [key, account] : state.accounts) {
    wire::Overview::Share& share = *overview.add_shares();
    share.set_is_project(account.is_project);
    share.set_name(account.name);
    share.set_share(account.share);
    share.set_slot_seconds(account.meter.read(now, state.policy->half_life));
    share.set_used_slots(account.meter.slots);
  }
}

void copy(const auto& from, wire::Overview::Sample& to) {
  to.set_at_us(micros(from.at));
  to.set_slots(from.slots);
  to.set_used_slots(from.used_slots);
  to.set_waiting_tasks(from.waiting_tasks);
}

}  // namespace

Monitor::Monitor(EventLoop& loop, Leader& leader) : leader_(leader), timer_(loop.timer([this] { remember(); })) {
  counters_.set_since_us(micros(wall_clock()));
}

void Monitor::on_committed(const Effects& effects) {
  if (effects.changes.empty()) return;
  for (const AttemptRecord& attempt : effects.changes.attempts) {
    const Outcome& outcome = attempt.outcome();
    if (attempt.id().number() > 0)
      ++(*counters_.mutable_attempts())[is_success(outcome) ? "succeeded" : ending_name(outcome.ending())];
  }
  for (const JobSummary& job : effects.changes.results)
    job.failed() == 0 ? counters_.set_jobs_succeeded(counters_.jobs_succeeded() + 1)
                      : counters_.set_jobs_failed(counters_.jobs_failed() + 1);
  if (!std::exchange(is_due_, true)) timer_->set(1s);
}

Monitor::Sample Monitor::sample() const {
  Sample now{wall_clock()};
  for (const Host& host : leader_.state().hosts) {
    now.slots += static_cast<double>(offered_slots(host));
    now.used_slots += static_cast<double>(host.booked.slots());
  }
  for (const auto& [key, each] : leader_.state().classes) now.waiting_tasks += static_cast<double>(each.waiting_tasks);
  return now;
}

void Monitor::remember() {
  constexpr std::size_t many = 8000;
  is_due_ = false;
  if (leader_.outage()) return;
  series_.push_back(sample());
  if (series_.size() < many) return;
  // Of what is older than an hour, only each minute's last is kept.
  const Time now = series_.back().at;
  std::vector<Sample> kept;
  for (const Sample& each : series_) {
    const auto minute = [](const Sample& one) { return std::chrono::floor<std::chrono::minutes>(one.at); };
    if (!kept.empty() &&
        (each.at < now - longest_span || each.at > now || (each.at < now - 1h && minute(each) == minute(kept.back()))))
      kept.pop_back();
    kept.push_back(each);
  }
  series_ = std::move(kept);
}

// Each point is the mean of the time up to it.
void Monitor::add_series(wire::Overview& overview, Duration span) const {
  constexpr int points = 180;
  const Time now = wall_clock();
  const Duration step = span / points;
  std::size_t index = 0;
  for (int point = points - 1; point >= 0; --point) {
    Sample mean{now - step * point};
    double covered = 0;
    for (; index < series_.size() && series_[index].at < mean.at; ++index) {
      const Sample& each = series_[index];
      const Time until = index + 1 < series_.size() ? series_[index + 1].at : never;
      const double weight = std::max(0.0, seconds(std::min(until, mean.at) - std::max(each.at, mean.at - step)));
      covered += weight;
      mean.slots += each.slots * weight, mean.used_slots += each.used_slots * weight,
          mean.waiting_tasks += each.waiting_tasks * weight;
      if (until > mean.at) break;
    }
    if (covered > 0)
      copy(Sample{mean.at, mean.slots / covered, mean.used_slots / covered, mean.waiting_tasks / covered},
           *overview.add_series());
  }
}

void Monitor::answer(const std::shared_ptr<Client>& client, const wire::AskOverview& request) {
  const State& state = leader_.state();
  wire::Reply reply;
  wire::Overview& overview = *reply.mutable_overview();
  copy(sample(), *overview.mutable_now());
  if (request.span_us() > 0) add_series(overview, std::min(Duration{request.span_us()}, longest_span));
  add_queues(state, overview);
  add_shares(state, overview);
  *overview.mutable_counters() = counters_;
  overview.mutable_counters()->set_commits(leader_.commits());
  overview.mutable_counters()->set_commit_seconds(seconds(leader_.commit_time()));
  for (const Host& host : state.hosts) {
    overview.set_hosts(overview.hosts() + (host.membership.removed() ? 0 : 1));
    overview.set_connected_hosts(overview.connected_hosts() + (host.connected ? 1 : 0));
  }
  for (const auto& [user, bytes] : state.unfetched)
    overview.set_unfetched_bytes(overview.unfetched_bytes() + static_cast<std::uint64_t>(bytes));
  overview.set_last_job(raw(state.last_job));
  reply_after_commit(leader_, client, std::move(reply));
}

}  // namespace nightjar

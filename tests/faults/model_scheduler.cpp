#include "tests/faults/model_scheduler.hpp"

#include "tests/faults/memory_store.hpp"

namespace nightjar {

void ModelScheduler::start() {
  if (engine_) return;
  world_.referee.note("the scheduler starts");
  load_engine(stored_, engine_, world_.wall());
  vigil_ = {};
  wants_commit_ = true;
}

void ModelScheduler::crash() {
  world_.referee.note("the scheduler crashes{}", commit_ ? " during a commit" : "");
  if (commit_ && world_.one_in(2)) store(std::move(commit_->effects.changes));
  for (const auto& line : std::exchange(lines_, {})) {
    line->is_open_at_scheduler = false;
    line->down.resize(world_.pick(line->down.size() + 1));
  }
  links_.clear();
  waiting_.clear();
  commit_.reset();
  engine_.reset();
}

std::shared_ptr<Line> ModelScheduler::accept(const std::string& host) {
  return lines_.emplace_back(std::make_shared<Line>(host, ++arrivals_));
}

void ModelScheduler::request(UserId user, const std::string& key, const Act& act, OnReply on_reply) {
  const std::string* const earlier = state().receipts.find(user, key);
  const std::string reply = earlier != nullptr ? *earlier : act(*engine_);
  if (earlier == nullptr && world_.sabotage != Sabotage::forgets_receipts)
    engine_->keep_receipt({user, key, world_.wall(), reply});
  wants_commit_ = true;
  if (world_.sabotage == Sabotage::replies_before_commit) return on_reply(reply);
  waiting_.emplace_back([reply, on_reply = std::move(on_reply)] { on_reply(reply); });
}

bool ModelScheduler::work() {
  if (!engine_) return false;
  std::vector<std::shared_ptr<Line>> ready;
  for (const auto& line : lines_) {
    if (line->stalled_until <= world_.now && (!line->up.empty() || !line->is_open_at_host)) ready.push_back(line);
  }
  const bool can_commit = commit_ || wants_commit_ || engine_->next_deadline() <= world_.wall();
  if (ready.empty() && !can_commit) return false;
  if (const std::size_t choice = world_.pick(ready.size() + (can_commit ? 1 : 0)); choice < ready.size()) {
    receive(ready[choice]);
  } else if (commit_) {
    finish_commit();
  } else {
    commit_ = {engine_->take_effects(world_.wall()), std::exchange(waiting_, {})};
    wants_commit_ = false;
    if (world_.sabotage == Sabotage::orders_before_commit)
      send_orders(commit_->effects), commit_->effects.orders.clear();
  }
  return true;
}

void ModelScheduler::receive(const std::shared_ptr<Line>& line) {
  wants_commit_ = true;
  if (line->up.empty()) return close(line);
  const ToScheduler message = take_first(line->up);
  if (message.hello) return greet(line, message);
  const HostId host = state().hosts_by_name.at(line->host);
  vigil_.heard(state(), host, world_.now);
  for (const AttemptReport& report : message.attempts) {
    const auto known = state().attempts.find(key_of(report.id()));
    const bool is_believed = world_.sabotage == Sabotage::trusts_any_host && known != state().attempts.end();
    engine_->host_reported(is_believed ? known->second.host : host, report, world_.wall());
  }
  if (!message.beat) return;
  waiting_.emplace_back([line, granted = grant(host, *message.beat)] {
    if (line->is_open_at_scheduler) line->down.push_back({.beat = granted});
  });
}

void ModelScheduler::greet(const std::shared_ptr<Line>& line, const ToScheduler& hello) {
  if (vigil_.is_stale(line->host, line->number) && world_.sabotage != Sabotage::accepts_stale_hellos)
    return close(line);
  if (const auto known = state().hosts_by_name.find(line->host);
      known != state().hosts_by_name.end() && links_.contains(known->second)) {
    if (state().host(known->second).profile.facts.incarnation() != hello.hello->incarnation()) return close(line);
    close(std::shared_ptr(links_.at(known->second).line));
  }
  world_.referee.note("the scheduler greets {} on line {}", line->host, line->number);
  const HostId host = engine_->host_connected(*hello.hello, hello.attempts, world_.wall());
  links_[host] = {line, state().effects.batch, grant(host, *hello.beat)};
  vigil_.greeted(line->host, line->number);
  vigil_.heard(state(), host, world_.now);
}

wire::Beat ModelScheduler::grant(HostId host, wire::Beat beat) {
  const auto held = beat.has_lease_us() ? std::optional(Duration{beat.lease_us()}) : std::nullopt;
  beat.set_lease_us(engine_->renew_lease(host, held).count());
  return beat;
}

void ModelScheduler::close(const std::shared_ptr<Line>& line) {
  line->is_open_at_scheduler = false;
  const auto link = std::ranges::find(links_, line, [](const auto& entry) { return entry.second.line; });
  if (link != links_.end()) {
    world_.referee.note("the scheduler drops {}", line->host);
    engine_->host_disconnected(link->first, world_.wall());
    links_.erase(link);
  }
  std::erase(lines_, std::shared_ptr(line));
}

void ModelScheduler::store(Changes changes) {
  if (world_.sabotage == Sabotage::forgets_progress && !changes.jobs.empty()) changes.progress.clear();
  if (changes.empty()) return;
  world_.referee.committed(changes);
  add_to_store(stored_, changes);
  world_.referee.check_store(stored_);
}

void ModelScheduler::finish_commit() {
  auto [effects, actions] = *std::exchange(commit_, std::nullopt);
  store(std::move(effects.changes));
  vigil_.review_pace(state(), world_.now);
  send_orders(effects);
  for (const auto& action : actions) action();
}

void ModelScheduler::send_orders(const Effects& effects) {
  for (auto& [host, link] : links_) {
    if (effects.batch < link.first_batch) continue;
    if (link.welcome) link.line->down.push_back({.beat = std::exchange(link.welcome, {}), .is_welcome = true});
    const auto orders = effects.orders.find(host);
    if (orders == effects.orders.end()) continue;
    for (const LiveAttempt& attempt : orders->second.starts) world_.referee.ordered(link.line->host, attempt);
    link.line->down.push_back({orders->second});
  }
}

void ModelScheduler::tick() {
  if (!engine_ || vigil_.pace().beat == Duration{}) return;
  const auto [silent, outlasted] = vigil_.sweep(state(), world_.now);
  for (const HostId host : silent) close(std::shared_ptr(links_.at(host).line));
  for (const HostId host : outlasted) engine_->lease_ran_out(host, world_.wall());
  wants_commit_ = wants_commit_ || !silent.empty() || !outlasted.empty();
}

}  // namespace nightjar

#include "schedd/simulator/desktops.hpp"

#include "core/courtesy.hpp"
#include "core/outcome.hpp"
#include "schedd/engine/donors.hpp"
#include "schedd/engine/engine.hpp"
#include "schedd/engine/leases.hpp"
#include "schedd/simulator/owner_model.hpp"

namespace nightjar {
namespace {

using namespace std::chrono_literals;
using Condition = OwnerModel::Condition;

constexpr Time first_midnight{std::chrono::sys_days(std::chrono::year(2027) / 1 / 4)};  // A Monday.
// After two weeks in which the scheduler only learns the owners' habits.
constexpr Time first_submission = first_midnight + std::chrono::weeks(2) + 9h;
constexpr Duration time_to_stage = 3s;
constexpr Duration longest_time_without_progress = std::chrono::days(30);

Duration scaled(Duration span, double factor) {
  return Duration{static_cast<std::int64_t>(static_cast<double>(span.count()) * factor)};
}

class Office {
 public:
  Office(const DesktopScenario& scenario, Policy policy, std::string queue)
      : scenario_(scenario), queue_(std::move(queue)), engine_({}, std::move(policy), now_) {
    for (std::uint32_t index = 0; index < scenario.donors; ++index) {
      desktops_.push_back({OwnerModel(scenario.seed << 32U | index, now_)});
      wakes_.emplace(desktops_.back().wakes_at = now_, index);
    }
  }

  DesktopResult run() && {
    for (std::uint32_t submitted = 0; now_ < last_result_ + longest_time_without_progress;) {
      if (now_ >= first_submission && engine_.state().jobs.empty()) {
        if (submitted++ == scenario_.arrays) break;
        submit();
      }
      do {
        has_reported_ = false;
        carry_out(engine_.take_effects(now_));
      } while (has_reported_);
      if (now_ >= first_submission && engine_.state().jobs.empty()) continue;
      now_ = std::max(now_, std::min({wakes_.begin()->first, engine_.next_deadline(),
                                      now_ < first_submission ? first_submission : never}));
      while (wakes_.begin()->first <= now_) attend(wakes_.begin()->second);
    }
    carry_out(engine_.take_effects(now_));
    for (Desktop& desktop : desktops_) account(desktop);
    result_.makespan_s = seconds(now_ - first_submission);
    result_.speed_up = accepted_seconds_ / result_.makespan_s;
    result_.use_of_offered = accepted_seconds_ / std::max(1.0, offered_seconds_);
    result_.use_of_unattended = accepted_seconds_ / std::max(1.0, unattended_seconds_);
    return result_;
  }

 private:
  struct Task {
    LiveAttempt live;
    Duration left;
  };
  struct Desktop {
    OwnerModel owner;
    Condition condition = Condition::off;
    std::optional<Courtesy> courtesy;
    HostId id{};
    int boots = 0;
    bool is_open = false;
    std::optional<Task> task;
    Time accounted_until;
    Time lease_ends = never;
    Time wakes_at;
  };

  [[nodiscard]] Duration clock() const { return now_.time_since_epoch(); }

  // From 80% to 120% of the scenario's.
  [[nodiscard]] Duration work_of(const AttemptId& id) const {
    return scaled(scenario_.task_time,
                  0.8 + 0.4 * static_cast<double>((id.task() * 7919ULL + id.job() * 131) % 1000) / 1000);
  }

  void submit() {
    Submission submission{{}, {"script", "true"}, {"environment", ""}};
    submission.spec.set_name("simulated");
    submission.spec.mutable_needs()->add_queues(queue_);
    *submission.spec.mutable_array() = parse_task_range(formatted("1-{}", scenario_.tasks));
    Caller caller;
    caller.identity.set_name("scientist");
    engine_.submit(caller, std::move(submission), now_);
  }

  void account(Desktop& desktop) {
    const Time since = std::exchange(desktop.accounted_until, now_);
    if (desktop.task && desktop.is_open) desktop.task->left -= now_ - since;
    const double cycles =
        desktop.owner.speed() * seconds(std::max(Duration{}, now_ - std::max(since, first_submission)));
    offered_seconds_ += desktop.is_open ? cycles : 0;
    unattended_seconds_ += desktop.condition == Condition::unattended ? cycles : 0;
  }

  void attend(std::size_t index) {
    Desktop& desktop = desktops_[index];
    account(desktop);
    if (desktop.task && desktop.task->left <= Duration{}) end(desktop, EXITED);
    if (desktop.lease_ends <= now_) {
      desktop.lease_ends = never;
      engine_.lease_ran_out(desktop.id, now_);
    }
    for (; desktop.owner.next().at <= now_; desktop.owner.pop()) change(index, desktop.owner.next().to);

    Time next = std::min(desktop.owner.next().at, desktop.lease_ends);
    if (desktop.courtesy) {
      const Courtesy::Verdict verdict = desktop.courtesy->judge(clock());
      if (verdict.evicts && desktop.task) end(desktop, EVICTED);
      if (std::exchange(desktop.is_open, verdict.slots > 0) != (verdict.slots > 0)) offer(desktop);
      next = std::min(next, Time{verdict.lasts_until});
    }
    if (desktop.task && desktop.is_open) next = std::min(next, now_ + desktop.task->left);
    wakes_.erase({desktop.wakes_at, index});
    wakes_.emplace(desktop.wakes_at = next, index);
  }

  void offer(const Desktop& desktop) {
    Availability availability;
    availability.set_slots(desktop.is_open ? 1 : 0);
    availability.set_memory_bytes(Bytes{1} << 40);
    engine_.note_availability(desktop.id, availability, now_);
  }

  void change(std::size_t index, Condition to) {
    Desktop& desktop = desktops_[index];
    const Condition from = std::exchange(desktop.condition, to);
    if (from == Condition::off && to != Condition::off) boot(index);
    if (to != Condition::off)
      return desktop.courtesy->set_condition(KEYBOARD, to == Condition::in_use ? "in use" : "", clock());
    if (from == Condition::off) return;
    result_.lost += desktop.task ? 1 : 0;
    desktop.task.reset();
    desktop.courtesy.reset();
    desktop.is_open = false;
    engine_.renew_lease(desktop.id, lease_on_offer(engine_.state()));
    engine_.host_disconnected(desktop.id, now_);
    if (const auto silence = silence_to_outlast_lease(engine_.state().host(desktop.id)))
      desktop.lease_ends = now_ + *silence;
  }

  void boot(std::size_t index) {
    Desktop& desktop = desktops_[index];
    HostFacts facts;
    facts.set_name(formatted("pc-{}", index + 1));
    facts.set_donor(true);
    facts.set_slots(1);
    facts.set_memory_bytes(Bytes{16} << 30);
    facts.set_speed(desktop.owner.speed());
    facts.set_incarnation(formatted("{} folder", ++desktop.boots));
    desktop.id = engine_.host_connected(facts, {}, now_, {.role = Membership::DONOR});
    by_host_[desktop.id] = index;
    desktop.lease_ends = never;
    desktop.courtesy.emplace(1, clock()).follow(terms_for(engine_.state(), engine_.state().host(desktop.id)));
  }

  void carry_out(const Effects& effects) {
    for (const AttemptRecord& record : effects.changes.attempts) {
      if (!record.decisive() || !is_success(record.outcome())) continue;
      ++result_.tasks;
      accepted_seconds_ += seconds(work_of(record.id()));
      last_result_ = now_;
      saved_.erase({JobId{record.id().job()}, record.id().task()});
    }
    for (const auto& [host, orders] : effects.orders) {
      Desktop& desktop = desktops_[by_host_.at(host)];
      if (!desktop.courtesy) continue;
      account(desktop);
      for (const LiveAttempt& live : orders.starts) {
        result_.copies += live.is_copy() ? 1 : 0;
        const Duration work = work_of(live.id()) - saved_[{JobId{live.id().job()}, live.id().task()}];
        desktop.task = {live, time_to_stage + scaled(work, 1 / desktop.owner.speed())};
      }
      for (const LiveAttempt& order : orders.steers) {
        if (order.has_stop() && desktop.task && key_of(desktop.task->live.id()) == key_of(order.id()))
          end(desktop, order.stop().ending());
      }
      attend(by_host_.at(host));
    }
  }

  void end(Desktop& desktop, Ending ending) {
    const Task task = std::exchange(desktop.task, std::nullopt).value();
    const AttemptId& id = task.live.id();
    result_.evictions += ending == EVICTED ? 1 : 0;
    if (ending == EVICTED && task.live.has_checkpointing())
      saved_[{JobId{id.job()}, id.task()}] =
          std::max(Duration{}, work_of(id) - scaled(task.left, desktop.owner.speed()));
    AttemptReport report;
    *report.mutable_id() = id;
    Outcome& outcome = *report.mutable_outcome() = make_outcome(ending, "", now_);
    outcome.set_exit_status(ending == EXITED ? 0 : 137);
    outcome.mutable_results();
    // Without the time for which it was frozen.
    outcome.set_started_us(micros(now_ - scaled(work_of(id), 1 / desktop.owner.speed())));
    engine_.host_reported(desktop.id, report, now_);
    has_reported_ = true;
  }

  const DesktopScenario& scenario_;
  std::string queue_;
  Time now_ = first_midnight;
  Engine engine_;
  std::vector<Desktop> desktops_;
  std::map<HostId, std::size_t> by_host_;
  std::set<std::pair<Time, std::size_t>> wakes_;
  std::map<TaskKey, Duration> saved_;
  bool has_reported_ = false;
  Time last_result_ = first_submission;
  double accepted_seconds_ = 0;
  double offered_seconds_ = 0;
  double unattended_seconds_ = 0;
  DesktopResult result_;
};

}  // namespace

DesktopResult simulate_desktops(const DesktopScenario& scenario, Policy policy) {
  for (Group& group : policy.groups) {
    group.applications.clear();
    if (group.donor) group.hosts = {"*"}, group.speed.reset();
  }
  for (QueueIndex index = 0; index < policy.queues.size(); ++index) {
    if (!may_go_to_donors(policy, {index})) continue;
    policy.queues[index].users.clear();
    policy.queues[index].projects.clear();
    const std::string queue = policy.queues[index].name;
    return Office(scenario, std::move(policy), queue).run();
  }
  throw InputError("no queue of the policy names a group that has `donor:`");
}

}  // namespace nightjar

#include "schedd/engine/pass.hpp"

#include <algorithm>
#include <functional>
#include <queue>

#include "policies/reservation.hpp"
#include "schedd/engine/attempts.hpp"

namespace nightjar {
namespace {

class Pass {
 public:
  explicit Pass(State& state) : state_(state) {
    for (std::uint32_t index = 0; index < state.hosts.size(); ++index) {
      const Host& host = state.hosts[index];
      if (host.is_usable(state.now) && host.free().slots > 0) open_hosts_.push_back(HostId{index});
    }
  }

  void run() {
    if (open_hosts_.empty()) return;
    using Head = std::pair<Rank, JobId>;
    std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
    for (const RequestClass* each : state_.ready_classes) heads.push(*each->ready.begin());
    while (!heads.empty() && !open_hosts_.empty()) {
      Job& job = state_.jobs.at(heads.top().second);
      heads.pop();
      if (!try_to_start(job)) {
        if (!reservation_) reserve_for(job.demand());
      } else if (!job.request_class->ready.empty()) {
        heads.push(*job.request_class->ready.begin());
      }
    }
  }

 private:
  bool try_to_start(Job& job) {
    const Demand& demand = job.demand();
    for (const HostId id : open_hosts_) {
      const Host& host = state_.host(id);
      std::uint32_t slots = slots_within(demand, host.free());
      const bool needs_spare = reservation_ && id == reserved_host_ && !reservation_->is_cleared_by(demand, state_.now);
      if (needs_spare) slots = std::min(slots, slots_within(demand, reservation_->spare));
      if (slots == 0 || unsuitability(demand, default_queue, host.facts)) continue;
      if (needs_spare) reservation_->spare = reservation_->spare - amounts_for(demand, slots);
      start_attempt(state_, job, id, slots);
      if (host.free().slots <= 0) std::erase(open_hosts_, HostId{id});
      return true;
    }
    return false;
  }

  void reserve_for(const Demand& demand) {
    for (std::uint32_t index = 0; index < state_.hosts.size(); ++index) {
      const Host& host = state_.hosts[index];
      if (!host.is_usable(state_.now) || unsuitability(demand, default_queue, host.facts)) continue;
      const auto here = reserve(demand, host.free(), releases_on(host));
      if (!here || (reservation_ && reservation_->start <= here->start)) continue;
      reservation_ = here;
      reserved_host_ = HostId{index};
    }
  }

  [[nodiscard]] std::vector<Release> releases_on(const Host& host) const {
    std::vector<Release> releases;
    for (const AttemptKey key : host.attempts) {
      const LiveAttempt& attempt = state_.attempts.at(key);
      const Demand& demand = state_.jobs.at(key.job).demand();
      const Time started = time_of(attempt.dispatched_us());
      for (const HostShare& share : attempt.shares()) {
        if (share.host() != host.facts.name()) continue;
        releases.push_back(
            {demand.runtime ? started + *demand.runtime : never, started, amounts_for(demand, share.slots())});
      }
    }
    return releases;
  }

  State& state_;
  std::vector<HostId> open_hosts_;
  std::optional<Reservation> reservation_;
  HostId reserved_host_{};
};

}  // namespace

void run_pass(State& state) {
  if (!state.stopping && !state.ready_classes.empty()) Pass(state).run();
  state.pass_due = false;
}

}  // namespace nightjar

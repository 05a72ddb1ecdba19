#include "schedd/engine/want.hpp"

#include <algorithm>

#include "policies/routing.hpp"
#include "schedd/engine/booking.hpp"
#include "schedd/engine/classes.hpp"

namespace nightjar {

Want want_to_start(const State& state, const Job& job, QueueIndex queue, Access access) {
  Want want{&job,
            queue,
            access,
            job.request_class->expedited,
            nullptr,
            job.request().appetite,
            runtime_limit(job.request(), state.policy->queues[queue])};
  if (!want.runtime) want.runtime_is_a_guess = (want.runtime = guessed_run_time(state, job, queue)).has_value();
  return want;
}

Want want_to_resume(const State& state, const Attempt& attempt, Access access) {
  const Job& job = *attempt.job;
  const std::uint32_t slots = slots_of(attempt.live);
  Want want{&job, attempt.queue, access, job.request_class->expedited, &attempt, {slots, slots}};
  want.appetite.per_task = job.request().appetite.with_slots(slots) - held_on(state, attempt, state.host(attempt.host));
  if (attempt.live.runtime_limit_us() > 0)
    want.runtime = Duration{attempt.live.runtime_limit_us() - attempt.live.ran_us()};
  return want;
}

bool may_use(const State& state, const Want& want, const Host& host) {
  const QueueSwitches& switches = host.switches_of(state.policy->queues[want.queue].name);
  if (!host.is_usable(state.now) || switches.suspended() || (switches.disabled() && want.suspended == nullptr))
    return false;
  if (want.suspended != nullptr) return &host == &state.host(want.suspended->host);
  return host.profile.access[want.queue] == want.access &&
         !unsuitability(*state.policy, want.job->request(), want.queue, host.profile);
}

Time calm_until(const Want& want, const Host& host) {
  const auto calm = host.calm.find(want.queue);
  return calm == host.calm.end() || want.expedited || want.suspended != nullptr ? Time{} : calm->second.until;
}

std::vector<LimitLedger::Headroom> headroom_for(const State& state, const Want& want, const Host& host,
                                                const HeldUnderLimits& held) {
  auto limits = state.limits.headroom(*state.policy, state.windows, {want.job->request(), want.queue, host.profile});
  for (auto& limit : limits) {
    if (const auto kept = held.find(limit.counter); kept != held.end()) limit.left.add(kept->second, -1);
  }
  return limits;
}

bool outranks(const State& state, const Want& want, const Attempt& victim) {
  if (victim.job->request_class->expedited || want.access != Access::own) return false;
  const auto& preempts = state.policy->queues[want.queue].preempts;
  const auto& access = state.host(victim.host).profile.access;
  return want.expedited || std::ranges::find(preempts, victim.queue) != preempts.end() ||
         (access[victim.queue] != Access::own && access[want.queue] == Access::own);
}

std::vector<const Attempt*> competitors(const State& state, const Want& want, const Host& host) {
  std::vector<const Attempt*> found;
  if (want.appetite.with_slots(1).masked(state.policy->pooled()).is_zero()) {
    found.reserve(host.attempts.size());
    for (const auto& [key, attempt] : host.attempts) found.push_back(attempt);
    return found;
  }
  for (const auto& [key, attempt] : state.attempts) {
    if (!held_on(state, attempt, host).is_zero()) found.push_back(&attempt);
  }
  return found;
}

std::optional<HostReservation> soonest_fit(const State& state, const Want& want,
                                           Time (*end_of)(const State&, const Attempt&), const HeldUnderLimits& held) {
  std::optional<HostReservation> best;
  for (const Host& host : state.hosts) {
    const auto is_too_tight = [&](const LimitLedger::Headroom& limit) {
      return want.appetite.slots_within(limit.left) == 0;
    };
    if (!may_use(state, want, host) || std::ranges::any_of(headroom_for(state, want, host, held), is_too_tight))
      continue;
    // The first release frees nothing, for a task that fits now and waits only for its turn.
    std::vector<Release> releases{{state.now, {}, {}}};
    for (const Attempt* attempt : competitors(state, want, host)) {
      // A suspended task frees nothing until it has run again, which a reservation might prevent.
      if (attempt->has_given_up_slots() && !attempt->live.has_stop()) continue;
      Amounts amounts = held_on(state, *attempt, host);
      if (outranks(state, want, *attempt)) {
        // What it could take by preemption is as good as free.
        const Amounts kept =
            attempt->live.rerunnable() ? Amounts() : amounts.masked(state.policy->kept_when_suspended());
        releases.front().amounts.add(amounts - kept);
        amounts = kept;
      }
      releases.push_back({end_of(state, *attempt), time_of(attempt->live.dispatched_us()), amounts});
    }
    const auto here = reserve(want.appetite, state.room_on(host), std::move(releases));
    const bool is_better = here && (!best || std::pair(here->start, -host.free_slots()) <
                                                 std::pair(best->reservation.start, -best->host->free_slots()));
    if (is_better) best = {&host, *here, seconds(state.now - want.job->submitted) > overdue_seconds};
  }
  return best;
}

}  // namespace nightjar

#include "schedd/engine/queue_switches.hpp"

#include "core/text.hpp"
#include "schedd/engine/attempts.hpp"
#include "schedd/engine/hosts.hpp"

namespace nightjar {
namespace {

// Returns whether that changed anything.
bool switch_instance(State& state, const std::string& actor, SwitchQueues::Verb verb, QueueIndex queue, Host& host) {
  const std::string& name = state.policy->queues[queue].name;
  QueueSwitches switches = host.switches_of(name);
  const std::pair before(switches.disabled(), switches.suspended());
  if (verb == SwitchQueues::DISABLE || verb == SwitchQueues::ENABLE)
    switches.set_disabled(verb == SwitchQueues::DISABLE);
  if (verb == SwitchQueues::SUSPEND || verb == SwitchQueues::RESUME)
    switches.set_suspended(verb == SwitchQueues::SUSPEND);
  bool changed = before != std::pair(switches.disabled(), switches.suspended());
  if (changed) {
    switches.set_queue(name);
    switches.set_host(host.name());
    state.effects.changes.switches[name + '@' + host.name()] = host.switches[name] = switches;
  }
  if (verb == SwitchQueues::CLEAR) changed = restore_host(state, host, actor);

  for (const auto& [key, attempt] : std::map(host.attempts)) {
    if (attempt->queue != queue || attempt->live.has_stop()) continue;
    if (verb == SwitchQueues::SUSPEND && changed)
      evict(state, *attempt, Eviction::suspend, "with its queue by " + actor);
    if (verb != SwitchQueues::RERUN || !attempt->live.rerunnable()) continue;
    evict(state, *attempt, Eviction::requeue, "by " + actor);
    changed = true;
  }
  if (changed)
    state.log_host_event("queue " + lower_case(SwitchQueues::Verb_Name(verb)), actor, host, name + '@' + host.name());
  return changed;
}

}  // namespace

SwitchedQueues switch_queues(State& state, const std::string& actor, const SwitchQueues& request) {
  SwitchedQueues reply;
  reply.set_caller(actor);
  for (const std::string& choice : request.queues()) {
    const int results_before = reply.results_size();
    for (QueueIndex queue = 0; queue < state.queues.size(); ++queue) {
      for (Host& host : state.hosts) {
        if (host.profile.access[queue] == Access::none || !names_instance(*state.policy, choice, queue, host.profile))
          continue;
        SwitchedQueues::Result& result = *reply.add_results();
        result.set_name(state.policy->queues[queue].name + '@' + host.name());
        result.set_exists(true);
        result.set_changed(switch_instance(state, actor, request.verb(), queue, host));
      }
    }
    if (reply.results_size() == results_before) reply.add_results()->set_name(choice);
  }
  state.pass_due = true;
  return reply;
}

}  // namespace nightjar

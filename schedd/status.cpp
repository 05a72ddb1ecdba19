#include "schedd/status.hpp"

#include "schedd/engine/cluster_view.hpp"
#include "schedd/engine/maintenance.hpp"

namespace nightjar {
namespace {

wire::HostStatus status_of(const State& state, const Host& host) {
  wire::HostStatus shown;
  *shown.mutable_facts() = public_facts(host);
  for (GroupIndex index = 0; index < state.policy->groups.size(); ++index) {
    if (host.profile.groups[index]) shown.mutable_facts()->add_groups(state.policy->groups[index].name);
  }
  shown.set_connected(host.connected);
  shown.set_used_slots(static_cast<std::uint32_t>(host.booked.slots()));
  shown.set_tasks(static_cast<std::uint32_t>(host.attempts.size()));
  shown.set_drained(host.membership.drained());
  shown.set_attempts(host.membership.attempts());
  shown.set_slot_seconds(host.membership.slot_seconds());
  shown.set_runs_scheduler(host.membership.role() == Membership::SCHEDULER);
  if (!host.outages.empty()) shown.set_maintenance(describe_outage(state, *host.outages.front()));
  if (!host.connected) return shown;
  shown.set_fault(host.fault);
  if (host.is_donor()) *shown.mutable_availability() = host.availability;
  *shown.mutable_load() = host.load;
  for (QueueIndex index = 0; index < host.alarms.size(); ++index) {
    if (!host.alarms[index].empty() && host.profile.access[index] != Access::none)
      shown.add_alarms(formatted("{}: {}", state.policy->queues[index].name, host.alarms[index]));
  }
  return shown;
}

wire::ClusterStatus status_of(const State& state, const HostLinks& hosts, bool without_hosts) {
  wire::ClusterStatus cluster;
  cluster.set_jobs(state.jobs.size());
  cluster.set_running_tasks(state.attempts.size());
  cluster.set_policy_version(state.policy_version.version());
  for (const auto& [name, id] : state.hosts_by_name) {
    if (without_hosts) break;
    if (!state.host(id).membership.removed())
      (*cluster.add_hosts() = status_of(state, state.host(id))).set_pid(hosts.pid_of(id));
  }
  for (const auto& [id, outage] : state.maintenance) *cluster.add_maintenance() = outage;
  for (const WindowClock& window : state.windows) {
    wire::WindowStatus& shown = *cluster.add_windows();
    *shown.mutable_state() = window.state();
    if (window.next_flip() == never) continue;
    shown.set_next_flip_us(micros(window.next_flip()));
    shown.set_next_flip(state.policy->time_text(window.next_flip()));
  }
  return cluster;
}

}  // namespace

void answer_status(Leader& leader, const HostLinks& hosts, const Whoami& self, const std::shared_ptr<Client>& client,
                   const wire::Status& request) {
  const auto answer = [&leader, &hosts, &self, weak = ClientRef(client), request](const DurabilitySettings& settings) {
    const auto asker = weak.lock();
    if (!asker) return;
    wire::Reply reply;
    const State& state = leader.state();
    wire::ClusterStatus& cluster = *reply.mutable_status();
    if (asker->origin.host_role == Membership::DONOR) {
      const HostId own = state.hosts_by_name.at(asker->origin.host);
      (*cluster.add_hosts() = status_of(state, state.host(own))).set_pid(hosts.pid_of(own));
    } else {
      cluster = status_of(state, hosts, request.without_hosts());
      cluster.set_url(self.url);
    }
    cluster.set_leader(self.host);
    cluster.set_callers_host(asker->origin.host);
    if (asker->caller.role == Role::administrator) {
      cluster.mutable_durability()->set_fsync(settings.fsync);
      cluster.mutable_durability()->set_synchronous_commit(settings.synchronous_commit);
      cluster.mutable_durability()->set_unlogged_tables(settings.unlogged_tables);
    }
    reply_after_commit(leader, asker, std::move(reply));
  };
  client->caller.token.empty() ? leader.read_durability(answer) : answer({});
}

}  // namespace nightjar

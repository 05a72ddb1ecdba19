#include "schedd/host_links.hpp"

#include <algorithm>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "wire/daemon.hpp"

namespace nightjar {
namespace {

bool is_plain_name(const std::string& name) {
  return !name.empty() && name.size() <= 255 &&
         std::ranges::all_of(name, [](char each) { return each > ' ' && each < 127; });
}

void send_orders(Link& link, const HostOrders& orders, std::uint64_t epoch) {
  wire::Orders message;
  const auto send = [&] {
    message.set_epoch(epoch);
    link.send(message);
    message.Clear();
  };
  for (const AttemptKey& key : orders.recorded) *message.add_recorded() = id_of(key);
  for (const LiveAttempt& attempt : orders.starts) {
    if (message.starts_size() > 0 && message.starts(0).id().job() != attempt.id().job()) send();
    if (!message.has_job()) {
      const JobPayload& job = orders.jobs.at(JobId{attempt.id().job()});
      message.mutable_job()->set_record(job.record);
      message.mutable_job()->set_script(job.script->content);
      message.mutable_job()->set_environment(job.environment->content);
    }
    *message.add_starts() = attempt;
  }
  message.mutable_steers()->Assign(orders.steers.begin(), orders.steers.end());
  send();
}

}  // namespace

std::shared_ptr<Client> HostLinks::greet(const std::shared_ptr<Client>& client, const wire::HostHello& hello) {
  if (!client->caller.administrator) throw InputError("only an administrator may run an execution daemon");
  const HostFacts& facts = hello.facts();
  if (!is_plain_name(facts.name()) || !is_plain_name(facts.arch()))
    throw InputError("a host's name must be plain ASCII");
  const HostId host =
      leader_.engine().host_connected(facts, {hello.attempts().begin(), hello.attempts().end()}, wall_clock());
  auto previous = links_[host].client.lock();
  hosts_.erase(previous.get());
  links_[host] = {client, leader_.state().effects.batch, hello.load()};
  hosts_[client.get()] = host;
  log_info(formatted("{} connected, with {}", facts.name(), counted(facts.slots(), "slot")));
  return previous;
}

std::optional<HostId> HostLinks::host_on(const Client& client) const {
  const auto found = hosts_.find(&client);
  return found == hosts_.end() ? std::nullopt : std::optional(found->second);
}

void HostLinks::take_reports(HostId host, const wire::Reports& reports) {
  if (reports.has_load()) links_.at(host).load = reports.load();
  for (const LiveUsage& usage : reports.usage()) leader_.engine().note_usage(host, usage);
  const Time now = wall_clock();
  for (const AttemptReport& report : reports.attempts()) leader_.engine().host_reported(host, report, now);
}

void HostLinks::closed(const Client& client) {
  const auto host = host_on(client);
  if (!host) return;
  hosts_.erase(&client);
  links_.erase(*host);
  leader_.engine().host_disconnected(*host, wall_clock());
  log_warning(leader_.state().host(*host).name() + " disconnected");
}

void HostLinks::forget_all() {
  links_.clear();
  hosts_.clear();
}

void HostLinks::on_committed(const Effects& effects) {
  for (const auto& [host, orders] : effects.orders) {
    const auto link = links_.find(host);
    if (link == links_.end() || effects.batch < link->second.first_batch) continue;
    if (const auto client = link->second.client.lock()) send_orders(*client->link, orders, leader_.epoch());
  }
}

std::optional<HostLoad> HostLinks::load_of(HostId host) const {
  const auto link = links_.find(host);
  return link == links_.end() ? std::nullopt : std::optional(link->second.load);
}

pid_t HostLinks::pid_of(HostId host) const {
  const auto link = links_.find(host);
  const auto client = link == links_.end() ? nullptr : link->second.client.lock();
  return client ? client->pid : 0;
}

}  // namespace nightjar

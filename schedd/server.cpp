#include "schedd/server.hpp"

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "schedd/engine/cluster_view.hpp"
#include "wire/unix_socket.hpp"

namespace nightjar {
namespace {

// Each `qsub -sync y` holds one. The bound keeps one user from taking all of schedd's descriptors.
constexpr std::size_t most_connections_per_user = 10'000;

}  // namespace

Server::Server(EventLoop& loop, Fd listener, const std::string& database, PluginFinder plugins, UserId owner)
    : loop_(loop),
      owner_(owner),
      leader_(loop, database, std::move(plugins),
              {.on_committed =
                   [this](const Effects& effects) {
                     hosts_.on_committed(effects);
                     watches_.on_committed(effects);
                     for (const Mail& mail : effects.mail) mailer_.send(mail);
                   },
               .on_lost = [this] { drop_all(); }}),
      archive_(loop, leader_, database) {
  loop.accept(std::move(listener), [this](Fd socket) { accept(std::move(socket)); });
}

void Server::accept(Fd socket) {
  Peer peer = peer_of(socket.get());
  const auto client = std::make_shared<Client>();
  client->pid = peer.pid;
  client->caller.identity = std::move(peer.identity);
  client->caller.administrator = client->caller.user() == owner_;
  const ClientRef weak = client;
  client->link = loop_.link(std::move(socket), {[this, weak](std::string_view frame) { on_frame(weak.lock(), frame); },
                                                [this, weak] { drop(*weak.lock()); }});
  if (connections_of_[client->caller.user()] >= most_connections_per_user) {
    return client->reply(passing_failure(formatted("you have {} commands open already", most_connections_per_user)));
  }
  ++connections_of_[client->caller.user()];
  clients_.emplace(client.get(), client);
}

void Server::on_frame(const std::shared_ptr<Client>& client, std::string_view frame) {
  if (const auto host = hosts_.host_on(*client)) {
    wire::Reports reports;
    return parse(frame, reports) ? hosts_.take_reports(*host, reports) : drop(*client);
  }
  // One request at a time, and only from a client that reads its replies: that bounds what a connection can cost.
  wire::Request request;
  if (client->awaits_reply || client->link->unsent_bytes() > max_frame_bytes || !parse(frame, request)) {
    return drop(*client);
  }
  if (const auto outage = leader_.outage()) {
    return request.has_hello() ? drop(*client) : client->reply(passing_failure(*outage));
  }
  client->awaits_reply = true;
  try {
    handle(client, request);
  } catch (const InputError& error) {
    request.has_hello() ? drop(*client) : client->reply(refusal(error.what(), error.subject()));
  }
}

void Server::handle(const std::shared_ptr<Client>& client, wire::Request& request) {
  if (owner_ != UserId{0} && !client->caller.administrator) {
    throw InputError("this cluster was started without root, so it serves only its owner");
  }
  if (!request.key().empty()) name_caller(client->caller.identity);
  switch (request.kind_case()) {
    case wire::Request::kSubmit:
      return commands_.submit(client, request.key(), std::move(*request.mutable_submit()));
    case wire::Request::kControl:
      return commands_.control(client, request.key(), request.control());
    case wire::Request::kAlter:
      return commands_.alter(client, request.key(), std::move(*request.mutable_alter()));
    case wire::Request::kSwitchQueues:
      return commands_.switch_queues(client, request.key(), request.switch_queues());
    case wire::Request::kInspect:
      return inspect(client, request.inspect());
    case wire::Request::kApplyPolicy:
      return administration_.apply_policy(client, request.key(), request.apply_policy());
    case wire::Request::kShowPolicy:
      return administration_.show_policy(client, request.show_policy());
    case wire::Request::kOverrideWindow:
      return administration_.override_window(client, request.key(), request.override_window());
    case wire::Request::kExpedite:
      return administration_.expedite(client, request.key(), request.expedite());
    case wire::Request::kList:
      return queries_.list(client, request.list());
    case wire::Request::kDescribe:
      return queries_.describe(client, request.describe());
    case wire::Request::kAccounting:
      return queries_.accounting(client, request.accounting());
    case wire::Request::kWatch:
      return watches_.add(client, request.watch());
    case wire::Request::kStatus:
      return status(client);
    case wire::Request::kPause:
      return pause(client);
    case wire::Request::kHello:
      if (const auto previous = hosts_.greet(client, request.hello())) drop(*previous);
      return;
    default:
      throw InputError("the running scheduler is older than this command; restart the cluster");
  }
}

void Server::name_caller(Identity& identity) {
  const auto& account = accounts_.account(identity.uid());
  if (!account) throw InputError(formatted("uid {} has no account on the scheduler's host", identity.uid()));
  identity.set_name(account->name);
  identity.set_group_name(accounts_.group_name(identity.gid()));
}

void Server::pause(const std::shared_ptr<Client>& client) {
  if (!client->caller.administrator) throw InputError("only an administrator may stop the cluster");
  if (!std::exchange(client->pauses_dispatch, true)) ++pausing_clients_;
  leader_.engine().set_stopping(true);
  status(client);
}

void Server::status(const std::shared_ptr<Client>& client) {
  leader_.read_durability([this, weak = ClientRef(client)](const DurabilitySettings& settings) {
    const auto asker = weak.lock();
    if (!asker) return;
    const State& state = leader_.state();
    wire::Reply reply;
    wire::ClusterStatus& cluster = *reply.mutable_status();
    cluster.set_jobs(state.jobs.size());
    cluster.set_running_tasks(state.attempts.size());
    for (const auto& [name, id] : state.hosts_by_name) {
      const Host& host = state.host(id);
      wire::HostStatus& shown = *cluster.add_hosts();
      *shown.mutable_facts() = host.profile.facts;
      shown.set_connected(host.connected);
      shown.set_used_slots(static_cast<std::uint32_t>(host.booked.slots()));
      shown.set_pid(static_cast<std::uint32_t>(hosts_.pid_of(id)));
      if (host.set_aside_until > wall_clock()) shown.set_fault(host.fault);
    }
    cluster.set_policy_version(state.policy_version.version());
    for (const WindowClock& window : state.windows) {
      wire::WindowStatus& shown = *cluster.add_windows();
      *shown.mutable_state() = window.state();
      if (window.next_flip() == never) continue;
      shown.set_next_flip_us(micros(window.next_flip()));
      shown.set_next_flip(state.policy->time_text(window.next_flip()));
    }
    if (asker->caller.administrator) {
      cluster.mutable_durability()->set_fsync(settings.fsync);
      cluster.mutable_durability()->set_synchronous_commit(settings.synchronous_commit);
      cluster.mutable_durability()->set_unlogged_tables(settings.unlogged_tables);
    }
    reply_after_commit(leader_, asker, std::move(reply));
  });
}

void Server::inspect(const std::shared_ptr<Client>& client, const Inspect& request) {
  name_caller(client->caller.identity);
  wire::Reply reply;
  ClusterView& view = *reply.mutable_view() =
      view_cluster(leader_.state(), request, accounts_.account(raw(owner_)).value_or(Account()).name);
  view.set_caller(client->caller.identity.name());
  for (HostView& host : *view.mutable_hosts()) {
    if (const auto load = hosts_.load_of(leader_.state().hosts_by_name.at(host.facts().name())))
      *host.mutable_load() = *load;
  }
  reply_after_commit(leader_, client, std::move(reply));
}

void Server::drop(const Client& client) {
  hosts_.closed(client);
  if (client.pauses_dispatch && --pausing_clients_ == 0) leader_.engine().set_stopping(false);
  --connections_of_[client.caller.user()];
  clients_.erase(&client);
}

// Commands then ask again, and hosts say hello again, which is all that recovery takes.
void Server::drop_all() {
  hosts_.forget_all();
  clients_.clear();
  connections_of_.clear();
  pausing_clients_ = 0;
}

}  // namespace nightjar

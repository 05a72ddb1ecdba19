#include "execd/host_daemon.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/outcome.hpp"
#include "core/text.hpp"
#include "execd/cgroup.hpp"
#include "execd/host_facts.hpp"
#include "execd/record_file.hpp"
#include "execd/remains.hpp"
#include "wire/client.pb.h"
#include "wire/daemon.hpp"
#include "wire/spawn.hpp"
#include "wire/trust.hpp"
#include "wire/unix_socket.hpp"

namespace nightjar {
namespace {

using namespace std::chrono_literals;

constexpr Duration between_load_reports = 15s;
constexpr Duration surplus_shepherds_last = 60s;

}  // namespace

HostDaemon::HostDaemon(EventLoop& loop, ClusterFolder folder, Settings settings)
    : loop_(loop),
      folder_(std::move(folder)),
      settings_(std::move(settings)),
      facts_(gather_host_facts(folder_, settings_)),
      site_{facts_.name(), facts_.arch(), folder_.path(), program_folder()},
      reconnect_(loop.timer([this] { connect(); })),
      trim_pool_(loop.timer([this] {
        trim_is_set_ = false;
        if (agent_.idle_shepherds() > 1) agent_.keep_idle(1);
      })),
      report_load_(loop.timer([this] {
        if (!schedd_) return;
        wire::Reports reports;
        *reports.mutable_load() = measure_load();
        schedd_->send(reports);
        report_load_->set(between_load_reports);
      })) {
  if (const auto own = own_writable_cgroup()) cgroups_ = formatted("{}/nightjar-{}", *own, random_name());
  log_info(cgroups_.empty() ? "no cgroup is writable, so tasks are followed by their ancestry"
                            : "tasks run under " + cgroups_);
  adopt_shepherds();
}

void HostDaemon::adopt_shepherds() {
  const auto names = shepherd_names(folder_);
  unaccounted_.insert(names.begin(), names.end());
  if (names.empty()) connect();
  for (const ShepherdName& name : names) {
    if (Fd socket = connect_to(ShepherdFiles(folder_, name).socket)) {
      attach(name, std::move(socket));
    } else if (errno == ECONNREFUSED || errno == ENOENT) {
      on_shepherd_gone(name);
    } else {
      throw_errno("cannot reach the shepherd " + name);
    }
  }
}

void HostDaemon::attach(const ShepherdName& name, Fd socket) {
  const auto on_frame = [this, name](std::string_view frame) {
    shepherd::Record record;
    const bool is_whole = parse(frame, record);
    if (is_whole && record.has_usage()) return pass_on(record.usage());
    if (is_whole) agent_.heard(name, record);
    on_accounted_for(name);
  };
  shepherds_[name] = loop_.link(std::move(socket), {on_frame, [this, name] { on_shepherd_gone(name); }});
}

void HostDaemon::on_shepherd_gone(const ShepherdName& name) {
  shepherds_.erase(name);
  const shepherd::Record record = read_record(ShepherdFiles(folder_, name).record);
  clear_remains(name, record);
  agent_.lost(name, record, wall_clock());
  on_accounted_for(name);
}

// schedd takes an attempt that the hello leaves out for one that never started, so the hello waits for them all.
void HostDaemon::on_accounted_for(const ShepherdName& name) {
  if (unaccounted_.erase(name) > 0 && unaccounted_.empty()) connect();
}

void HostDaemon::connect() {
  Fd socket = connect_to(folder_.socket());
  if (!socket) return reconnect_later();
  const auto on_frame = [this](std::string_view frame) {
    wire::Orders orders;
    if (!parse(frame, orders) || orders.epoch() < epoch_) return reconnect_later();
    epoch_ = orders.epoch();
    reconnect_delay_ = {};
    carry_out(orders);
  };
  schedd_ = loop_.link(std::move(socket), {on_frame, [this] { reconnect_later(); }});
  wire::Request request;
  *request.mutable_hello()->mutable_facts() = facts_;
  for (AttemptReport& known : agent_.known_attempts()) *request.mutable_hello()->add_attempts() = std::move(known);
  *request.mutable_hello()->mutable_load() = measure_load();
  schedd_->send(request);
  report_load_->set(between_load_reports);
}

void HostDaemon::reconnect_later() {
  schedd_.reset();
  unsent_.Clear();
  reconnect_delay_ = std::clamp<Duration>(reconnect_delay_ * 3 / 2, 5ms, 250ms);
  reconnect_->set(reconnect_delay_);
}

void HostDaemon::carry_out(wire::Orders& orders) {
  for (const AttemptId& id : orders.recorded()) agent_.recorded(key_of(id));
  if (orders.has_job()) {
    JobToRun job{.script = std::move(*orders.mutable_job()->mutable_script())};
    if (!parse(orders.job().record(), job.record) || !parse(orders.job().environment(), job.environment)) {
      throw std::runtime_error("schedd sent a damaged job");
    }
    for (const LiveAttempt& attempt : orders.starts()) launch(job, attempt);
  }
  for (const LiveAttempt& attempt : orders.steers()) agent_.steer(attempt);
  if (agent_.idle_shepherds() > 1 && !std::exchange(trim_is_set_, true)) trim_pool_->set(surplus_shepherds_last);
}

void HostDaemon::launch(const JobToRun& job, const LiveAttempt& attempt) {
  const Identity& owner = job.record.owner();
  const auto& account = accounts_.account(owner.uid());
  if (!account || account->name != owner.name() || (geteuid() != 0 && geteuid() != owner.uid())) {
    const auto cause = formatted("{} cannot run tasks as {} (uid {})", facts_.name(), owner.name(), owner.uid());
    return agent_.fail_to_launch(key_of(attempt.id()), make_outcome(NO_ACCOUNT, cause, wall_clock()));
  }
  shepherd::Instruction instruction;
  *instruction.mutable_launch() = plan_launch(job, attempt, *account, site_);
  for (const std::string& hook : {instruction.launch().prolog(), instruction.launch().epilog()}) {
    if (const auto fault = hook.empty() ? std::nullopt : why_untrusted(hook, geteuid())) {
      return agent_.fail_to_launch(key_of(attempt.id()), make_outcome(HOST_FAULT, *fault, wall_clock()));
    }
  }
  agent_.launch(instruction, wall_clock());
}

ShepherdName HostDaemon::start_shepherd() {
  ShepherdName name = random_name();
  const ShepherdFiles files(folder_, name);
  try {
    // Both files exist before the process does, so that a later execd cannot overlook it.
    const Fd record = create_record_file(files.record);
    const Fd listener = listen_at(files.socket, 0600);
    Fd socket = connect_to(files.socket);
    if (!socket) throw_errno(files.socket);
    spawn(
        {.program = site_.program_folder + "/nightjar-shepherd",
         .arguments = {name, std::to_string(listener.get()), std::to_string(record.get()), settings_.scratch, cgroups_},
         .kept_descriptors = {listener.get(), record.get()}});
    attach(name, std::move(socket));
  } catch (const std::exception& error) {
    log_warning(error.what());
    dismiss(name);
    throw;
  }
  return name;
}

void HostDaemon::instruct(const ShepherdName& name, const shepherd::Instruction& instruction) {
  shepherds_.at(name)->send(instruction);
}

void HostDaemon::dismiss(const ShepherdName& name) {
  const ShepherdFiles files(folder_, name);
  shepherds_.erase(name);
  unlink(files.socket.c_str());
  unlink(files.record.c_str());
}

void HostDaemon::pass_on(const LiveUsage& usage) {
  wire::Reports reports;
  *reports.add_usage() = usage;
  if (schedd_) schedd_->send(reports);
}

void HostDaemon::report(const AttemptReport& report) {
  if (!schedd_) return;  // The next hello will carry it.
  *unsent_.add_attempts() = report;
  if (unsent_.attempts_size() > 1) return;
  loop_.post([this] {
    if (schedd_ && !unsent_.attempts().empty()) schedd_->send(unsent_);
    unsent_.Clear();
  });
}

}  // namespace nightjar

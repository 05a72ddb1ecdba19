#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "cli/client/output.hpp"
#include "cli/client/requests.hpp"
#include "cli/tool/down.hpp"
#include "cli/tool/folder_setup.hpp"
#include "cli/tool/policy.hpp"
#include "cli/tool/postgres.hpp"
#include "cli/tool/subcommands.hpp"
#include "core/input_error.hpp"
#include "core/limits.hpp"
#include "wire/daemon.hpp"
#include "wire/settings.hpp"

namespace nightjar {
namespace {

using namespace std::chrono_literals;

Settings first_settings() {
  cpu_set_t cores;
  const int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  return {.host = host_name(), .slots = static_cast<std::uint32_t>(count), .scratch = "/tmp"};
}

Settings with_options(Settings settings, const Invocation& invocation) {
  if (const auto text = invocation.value("slots")) {
    const auto slots = parse_number<std::uint32_t>(*text);
    if (!slots || *slots > limits::slots) {
      throw InputError(formatted("--slots: {} is not a number from 0 to {}", cited(*text), limits::slots));
    }
    settings.slots = *slots;
  }
  if (const auto path = invocation.value("scratch")) {
    settings.scratch = absolute_path(*path);
    if (access((settings.scratch + "/.").c_str(), W_OK) < 0) throw_errno("--scratch " + settings.scratch);
  }
  settings.database = invocation.value("database").value_or(settings.database);
  return settings;
}

Command daemon_command(const Part& part, const ClusterFolder& folder, const Settings& settings) {
  Command command{.program = program_folder() + "/nightjar-" + part.name(), .arguments = {"--dir", folder.path()}};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const bool for_libpq = !settings.database.empty() && part.name() == "schedd" && variable.starts_with("PG");
    if (for_libpq || variable.starts_with("TZ=") || variable.starts_with("PATH="))
      command.environment.emplace_back(variable);
  }
  return command;
}

// Starts what is not running until the whole works. A part may die, or finish dying, at any point of this.
class Starter {
 public:
  Starter(const ClusterFolder& folder, const Settings& settings, const std::optional<Account>& account)
      : folder_(folder), settings_(settings), account_(account), parts_(folder) {}

  void run() {
    const bool is_private = settings_.database.empty();
    if (is_private) create_database_if_missing(folder_, account_);
    // The private database may have a long log to replay after a crash.
    const Duration deadline = since_boot() + (is_private ? 300s : 20s);
    for (;; std::this_thread::sleep_for(3ms)) {
      if (is_private && needs_starting(parts_.postgres)) start_postgres(parts_.postgres, folder_, account_);
      for (Part* daemon : {&parts_.schedd, &parts_.execd}) {
        if (needs_starting(*daemon)) daemon->start(daemon_command(*daemon, folder_, settings_));
      }
      if (is_ready() && (!is_private || parts_.postgres.running())) return;
      if (since_boot() > deadline)
        throw std::runtime_error("the cluster did not come up; " + parts_.schedd.last_words());
    }
  }

 private:
  bool needs_starting(Part& part) {
    constexpr int most_failures = 5;
    if (const auto status = part.reap(); status && (*status == exit_for_good || ++failures_ == most_failures)) {
      throw std::runtime_error(formatted("{} does not start; {}", part.name(), part.last_words()));
    }
    return !part.running();
  }

  [[nodiscard]] bool is_ready() const {
    try {
      Connection connection(folder_, {});
      const wire::ClusterStatus status = cluster_status(connection);
      const auto execd = parts_.execd.running();
      return execd && std::ranges::any_of(status.hosts(), [&](const wire::HostStatus& host) {
               return static_cast<pid_t>(host.pid()) == execd->pid;
             });
    } catch (const Unreachable&) {
      return false;
    }
  }

  const ClusterFolder& folder_;
  const Settings& settings_;
  const std::optional<Account>& account_;
  Parts parts_;
  int failures_ = 0;
};

// The daemons read their settings as they start, and running tasks survive their restart.
void apply_settings(const ClusterFolder& folder, const Settings& before, const Settings& after) {
  save_settings(folder, after);
  const Parts parts(folder);
  if (after.slots != before.slots || after.scratch != before.scratch) parts.execd.stop(SIGKILL, 10s);
  if (after.database != before.database) parts.schedd.stop(SIGKILL, 10s);
}

}  // namespace

int run_up(const Invocation& invocation) {
  std::ignore = with_options({}, invocation);  // So that a mistake leaves nothing behind.
  const ClusterFolder folder = invocation.folder_to_manage();
  const auto policy_path = invocation.value("policy");
  const auto policy = policy_path ? std::optional(read_policy_file(*policy_path)) : std::nullopt;
  act_as_owner(folder);
  if (policy) std::ignore = parse_policy_file(*policy, folder);
  const auto account = unprivileged_account();
  prepare_folder(folder, account);
  const Fd lock = lock_management(folder);

  const bool is_new = !file_exists(folder.settings());
  const Settings before = is_new ? first_settings() : load_settings(folder);
  const Settings settings = with_options(before, invocation);
  if (!is_new && before.database.empty() != settings.database.empty()) {
    throw InputError("this cluster's jobs are in another database, and would be left behind; choose a new --dir");
  }
  const bool was_up = file_exists(folder.up_marker());
  apply_settings(folder, before, settings);
  lay_out_sge_root(folder, settings.host);
  replace_file(folder.up_marker(), "", 0644);
  try {
    Starter(folder, settings, account).run();
  } catch (const std::exception&) {
    // Options that did not work are not remembered.
    apply_settings(folder, settings, before);
    if (!was_up) stop_cluster(folder);
    if (is_new) unlink(folder.settings().c_str());
    throw;
  }
  if (policy) apply_policy_file(folder, *policy, false, false);
  print("Nightjar is up at {}, with {}.\n", folder.path(), counted(settings.slots, "slot"));
  if (const char* const current = std::getenv("NIGHTJAR_DIR"); current == nullptr || current != folder.path()) {
    print("Point a shell at it with: eval \"$({} env --dir {})\"\n", shell_word(program_folder() + "/nightjar"),
          shell_word(folder.path()));
  }
  return 0;
}

}  // namespace nightjar

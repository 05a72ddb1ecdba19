#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "cli/client/output.hpp"
#include "cli/tool/backup.hpp"
#include "cli/tool/down.hpp"
#include "cli/tool/folder_setup.hpp"
#include "cli/tool/parts.hpp"
#include "cli/tool/policy.hpp"
#include "cli/tool/starter.hpp"
#include "cli/tool/subcommands.hpp"
#include "core/input_error.hpp"
#include "wire/daemon.hpp"
#include "wire/network.hpp"

namespace nightjar {
namespace {

struct Listener {
  const char* option;
  std::string Settings::* address;
  bool Settings::* is_chosen;
};
constexpr std::array<Listener, 2> listeners{
    {{"listen", &Settings::listen, &Settings::port_is_chosen}, {"http", &Settings::http, &Settings::http_is_chosen}}};

Settings with_options(const Settings& before, const Invocation& invocation) {
  Settings settings = with_host_options(before, invocation);
  settings.database = invocation.value("database").value_or(settings.database);
  if (const auto path = invocation.value("store")) settings.store = absolute_path(*path);
  for (const auto& [option, address, is_chosen] : listeners) {
    if (!invocation.has(option)) continue;
    Address given = Address::parse(invocation.value(option).value());
    if (given.port == 0) given.port = port_of(listen_on(given));
    settings.*address = given.text();
    settings.*is_chosen = false;
  }
  if (!settings.http.empty() && settings.http == settings.listen) throw InputError("--http needs a port of its own");
  return settings;
}

bool is_free(const std::string& address) {
  try {
    return static_cast<bool>(listen_on(Address::parse(address)));
  } catch (const std::runtime_error&) {
    return false;
  }
}

// Without --listen, other folders on this machine can still join, or stand by.
void choose_ports(Settings& settings, const ClusterFolder& folder) {
  std::vector<Fd> taken;
  for (const auto& [option, address, is_chosen] : listeners) {
    const bool has_lost_it = settings.*is_chosen && !Parts(folder).schedd.running() && !is_free(settings.*address);
    if (settings.is_member || (!(settings.*address).empty() && !has_lost_it)) continue;
    settings.*address = Address{"127.0.0.1", port_of(taken.emplace_back(listen_on({"127.0.0.1", 0})))}.text();
    settings.*is_chosen = true;
  }
}

// schedd reads it when it starts, and makes one if there is none.
bool has_new_certificate(const ClusterFolder& folder, const Settings& settings) {
  struct stat certificate{};
  struct stat start{};
  if (settings.is_member || Address::parse(settings.http).is_loopback() ||
      stat(folder.pid_file("schedd").c_str(), &start) < 0)
    return false;
  return stat(folder.web_certificate().c_str(), &certificate) < 0 || certificate.st_ctime > start.st_ctime + 1;
}

void check_change(const Settings& before, const Settings& after, const ClusterFolder& folder) {
  if (before.is_member && (after.database != before.database || after.listen != before.listen ||
                           after.store != before.store || after.http != before.http))
    throw InputError("this folder has joined a cluster, and runs no scheduler; choose a new --dir");
  if (before.database.empty() != after.database.empty())
    throw InputError("this cluster's jobs are in another database, and would be left behind; choose a new --dir");
  for (const char* kind : {"/inputs", "/results"}) {
    if (file_exists(store_of(folder, before) + kind) && !file_exists(store_of(folder, after) + kind))
      throw InputError(formatted("the files in {} would be left behind; stop the cluster and move them first",
                                 store_of(folder, before)));
  }
  if (before.host == after.host) return;
  if (before.is_member) throw InputError("a host's name is bound to its certificate; join again to change it");
  if (tasks_on_this_host(folder) > 0) throw InputError("a host cannot change its name while tasks run on it");
}

// A second scheduler on one machine would have the first one's name.
wire::ClusterStatus start_under_a_free_name(const ClusterFolder& folder, Settings& settings,
                                            const std::optional<Account>& account, bool may_choose) {
  constexpr int most_names = 20;
  const std::string stem = settings.host;
  for (int number = 2;; ++number) {
    try {
      return start_parts(folder, settings, account);
    } catch (const NameTaken&) {
      if (!may_choose || number > most_names) throw;
      const Settings taken = settings;
      settings.host = formatted("{}-{}", stem, number);
      apply_settings(folder, taken, settings);
    }
  }
}

void require_scheduler() {
  if (!file_exists(program_folder() + "/nightjar-schedd")) {
    throw InputError("this host has no scheduler; install the package nightjar-scheduler, or use `nightjar join`");
  }
}

}  // namespace

int run_restore(const Invocation& invocation) {
  const Backup backup(absolute_path(invocation.only_operand("backup")));
  Settings settings = backup.settings();
  if (settings.schema > NIGHTJAR_SCHEMA) throw InputError("this backup is of a newer Nightjar; upgrade this one");
  // The first cluster's own may still be in use.
  settings.database.clear();
  settings.store.clear();
  settings = with_options(settings, invocation);
  const ClusterFolder folder = invocation.folder_to_manage();
  require_scheduler();
  if (file_exists(folder.settings()))
    throw InputError(folder.path() + " has a cluster already; stop it and move it aside, or choose a new --dir");
  act_as_owner(folder);
  const auto account = system_account(service_account);
  prepare_folder(folder, account);
  const Fd lock = lock_management(folder);
  const std::uint64_t last_job = backup.restore(folder, settings, account, !invocation.has("no-hold"));
  save_settings(folder, settings);
  print("Restored to {}; start it with `nightjar up`. New jobs are numbered from {}.\n", folder.path(), last_job + 1);
  if (!invocation.has("no-hold"))
    print("Waiting jobs that may not be rerun will be held, since they may have run after the backup. See `qrls`.\n");
  return 0;
}

int run_up(const Invocation& invocation) {
  std::ignore = with_options({.host = "any"}, invocation);  // So that a mistake leaves nothing behind.
  const ClusterFolder folder = invocation.folder_to_manage();
  const auto policy_path = invocation.value("policy");
  const auto policy = policy_path ? std::optional(read_policy_file(*policy_path)) : std::nullopt;
  act_as_owner(folder);
  if (policy) std::ignore = parse_policy_file(*policy, folder);
  const bool is_member = file_exists(folder.settings()) && load_settings(folder).is_member;
  if (!is_member) require_scheduler();
  const auto account = is_member ? std::nullopt : system_account(service_account);
  prepare_folder(folder, account);
  const Fd lock = lock_management(folder);

  const bool is_new = !file_exists(folder.settings());
  Settings before = is_new ? first_settings() : load_settings(folder);
  Settings settings = with_options(before, invocation);
  if (!is_new) check_change(before, settings, folder);
  choose_ports(settings, folder);
  if (has_new_certificate(folder, settings)) Parts(folder).schedd.stop(SIGKILL, std::chrono::seconds(10));
  if (!is_member) prepare_store(store_of(folder, settings), account);
  if (!is_member && before.schema < NIGHTJAR_SCHEMA) {
    if (!invocation.has("no-backup")) back_up_before_migration(folder, is_new ? settings : before, account);
    settings.schema = before.schema = NIGHTJAR_SCHEMA;
  }
  const bool was_up = file_exists(folder.up_marker());
  apply_settings(folder, before, settings);
  wire::ClusterStatus status;
  try {
    status = start_under_a_free_name(folder, settings, account, is_new && !invocation.has("name"));
  } catch (const std::exception&) {
    // A member goes on trying, since its scheduler may simply be later in starting.
    if (is_member) throw;
    // Options that did not work are not remembered.
    apply_settings(folder, settings, before);
    if (!was_up) stop_cluster(folder);
    if (is_new) unlink(folder.settings().c_str());
    throw;
  }
  if (policy) apply_policy_file(folder, *policy, false, false);
  print("Nightjar is up at {}, with {}.\n", folder.path(), counted(settings.slots, "slot"));
  if (status.leader() != settings.host)
    print("This host, {}, {} {}.\n", settings.host, is_member ? "is connected to" : "stands by for", status.leader());
  say_how_to_use(folder);
  return 0;
}

}  // namespace nightjar

// nightjar policy import: a Grid Engine cell as a policy file, with a list of what has no place in one.

#include <fcntl.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>

#include "cli/client/output.hpp"
#include "cli/tool/grid_engine_cell.hpp"
#include "cli/tool/import_calendar.hpp"
#include "cli/tool/subcommands.hpp"
#include "core/input_error.hpp"
#include "policies/policy_file.hpp"
#include "wire/posix.hpp"

namespace nightjar {
namespace {

using Names = std::vector<std::string>;
using Object = GridEngineCell::Object;

constexpr auto items = GridEngineCell::items;

YAML::Node list_of(const Names& names) {
  YAML::Node list(names);
  list.SetStyle(YAML::EmitterStyle::Flow);
  return list;
}

YAML::Node one_line() {
  YAML::Node map(YAML::NodeType::Map);
  map.SetStyle(YAML::EmitterStyle::Flow);
  return map;
}

Object assignments(const std::string& list) {
  Object values;
  for (const std::string& item : items(list)) values[item.substr(0, item.find('='))] = item.substr(item.find('=') + 1);
  return values;
}

// Nightjar goes by the name that a host gives itself, which may or may not have the domain.
Names host_patterns(const std::string& host) {
  if (host == "localhost") return {host_name()};
  const std::string plain = host.substr(0, host.find('.'));
  return plain == host ? Names{host} : Names{plain, host};
}

class Importer {
 public:
  explicit Importer(const GridEngineCell& cell) : cell_(cell) {
    import_settings();
    for (const std::string& group : cell_.names("-shgrpl")) group_for(group.substr(1), {group});
    import_resources();
    import_projects();
    import_parallel_environments();
    import_queues();
    import_quotas();
    if (limits_.size() > 0) policy_["limits"] = limits_;
  }

  [[nodiscard]] std::string text() const { return YAML::Dump(policy_) + '\n'; }
  [[nodiscard]] const Names& notes() const { return notes_; }

 private:
  void note_settings(const std::string& owner, Object object, const Names& keys,
                     const std::set<std::string>& harmless = {}) {
    for (const std::string& key : keys) {
      const std::string& value = object[key];
      if (!value.empty() && value != "INFINITY" && !harmless.contains(value))
        notes_.push_back(formatted("{}: {} {}", owner, key, value));
    }
  }

  [[nodiscard]] std::set<std::string> hosts_of(const Names& entries) const {
    std::set<std::string> hosts;
    for (const std::string& entry : entries) {
      for (const std::string& host :
           entry.starts_with('@') ? items(cell_.ask({"-shgrp_resolved", entry})) : Names{entry})
        hosts.insert(host);
    }
    return hosts;
  }

  // The name of a group of those hosts: one that exists, or else a new one of the name given.
  std::string group_for(const std::string& name, const Names& entries) {
    if (entries.size() == 1 && entries[0].starts_with('@') && groups_.contains(entries[0].substr(1)))
      return entries[0].substr(1);
    Names patterns;
    for (const std::string& host : hosts_of(entries)) patterns.append_range(host_patterns(host));
    policy_["groups"][name]["hosts"] = list_of(patterns.empty() ? Names{"!*"} : patterns);
    return *groups_.insert(name).first;
  }

  [[nodiscard]] Names users_of(const std::string& list, const std::string& prefix) {
    Names users;
    for (const std::string& entry : items(cell_.object({"-su", list})["entries"])) {
      if (entry.starts_with('@'))
        notes_.push_back(formatted("access list {}: the Unix group {}; list its members by name", list, entry));
      users.push_back(prefix + entry);
    }
    return users;
  }

  // An access list that is empty admits nobody, where an empty list of names would admit all.
  Names access_of(const std::string& admitted, const std::string& excluded) {
    Names users;
    for (const std::string& list : items(admitted)) users.append_range(users_of(list, ""));
    if (!admitted.empty() && users.empty()) users.emplace_back("!*");
    for (const std::string& list : items(excluded)) users.append_range(users_of(list, "!"));
    return users;
  }

  void import_settings() {
    if (const auto highest = cell_.highest_job_id()) {
      constexpr std::uint64_t margin = 10'000;  // For what is submitted to the old cell meanwhile.
      policy_["first_job_id"] = (*highest / margin + 2) * margin;
    } else {
      notes_.emplace_back("the last job id could not be read; set first_job_id above it");
    }
    Object global = cell_.object({"-sconf"});
    if (global["login_shells"].contains("sh")) policy_["login_shell"] = true;
    note_settings("global", global,
                  {"prolog", "epilog", "load_sensor", "jsv_url", "user_lists", "xuser_lists", "max_u_jobs", "max_jobs"},
                  {"0"});
    Names defaults;
    const std::string requests = GridEngineCell::common_file("sge_request");
    for (const auto line : split(requests, '\n')) {
      if (!trim(line).empty() && !trim(line).starts_with('#')) defaults.emplace_back(trim(line));
    }
    if (!defaults.empty()) policy_["default_request"] = join(defaults, "\n");
    for (const std::string& name : cell_.names("-sckptl")) notes_.push_back("checkpointing interface " + name);
  }

  void import_resources() {
    std::map<std::string, Object> values;
    auto hosts = cell_.names("-sel");
    hosts.emplace_back("global");
    for (const std::string& host : hosts) {
      for (const auto& [name, value] : assignments(cell_.object({"-se", host})["complex_values"]))
        values[name][host] = value;
    }
    const std::string table = cell_.ask({"-sc"});
    for (const auto line : split(table, '\n')) {
      const Names row = split_words(line);  // name, shortcut, type, relop, requestable, consumable, default
      if (row.size() < 7 || row[0].starts_with('#')) continue;
      if (row[0] != "slots" && row[5] != "NO" && row[6] != "0")
        notes_.push_back(formatted("complex {}: the default request {}", row[0], row[6]));
      if (!values.contains(row[0])) continue;
      if (row[0] == "slots" || find_resource(row[0]) != nullptr) {
        notes_.push_back(formatted("the hosts' values of {}; hosts report their own slots and memory", row[0]));
      } else {
        import_resource(row, values[row[0]]);
      }
    }
  }

  void import_resource(const Names& row, Object values) {
    const bool consumable = row[5] != "NO";
    const auto is_amount = [&](const auto& entry) {
      return row[2] == "MEMORY" ? parse_bytes(entry.second).has_value() : is_digits(entry.second);
    };
    if (consumable ? row[3] != "<=" || !std::ranges::all_of(values, is_amount) : row[3] != "==") {
      return notes_.push_back(formatted("complex {}, a {} that is compared by {}", row[0], row[2], row[3]));
    }
    YAML::Node resource = policy_["resources"][row[0]];
    if (row[1] != row[0]) resource["shortcut"] = row[1];
    if (consumable && row[2] == "MEMORY") resource["type"] = "memory";
    if (row[5] == "YES") resource["per"] = "slot";
    resources_.insert(row[0]);
    if (consumable && values.contains("global")) {
      resource["total"] = values["global"];
      if (values.size() > 1) notes_.push_back(formatted("complex {}: the amounts on single hosts", row[0]));
      return;
    }
    YAML::Node by_host = resource[consumable ? "per_host" : "value"];
    const auto value_of = [&](const std::string& value) {
      return row[2] != "BOOL" ? value : value == "1" || lower_case(value) == "true" ? "true" : "false";
    };
    if (const auto everywhere = values.extract("global")) by_host["*"] = value_of(everywhere.mapped());
    for (const auto& [host, value] : values) by_host[join(host_patterns(host), "|")] = value_of(value);
  }

  void import_projects() {
    Object scheduler = cell_.object({"-ssconf"});
    const bool is_functional = parse_number<double>(scheduler["weight_tickets_functional"]) > 0.0;
    for (const std::string& name : cell_.names("-sprjl")) {
      Object project = cell_.object({"-sprj", name});
      YAML::Node entry = policy_["projects"][name] = one_line();
      if (const Names members = access_of(project["acl"], project["xacl"]); !members.empty())
        entry["members"] = list_of(members);
      if (is_functional && project["fshare"] != "0") policy_["shares"]["projects"][name] = project["fshare"];
      projects_.insert(name);
    }
    Object node;
    bool has_tree = false;
    for (const std::string& line : split_words(cell_.ask({"-sstree"}))) {
      node.merge(assignments(line));
      if (!node.contains("childnodes")) continue;
      const bool is_project = projects_.contains(node["name"]);
      if (node["id"] != "0" && node["name"] != "default" && node["shares"] != "0" &&
          (is_project || node["childnodes"] == "NONE")) {
        policy_["shares"][is_project ? "projects" : "users"][node["name"]] = node["shares"];
      } else if (node["id"] != "0") {
        notes_.push_back("share tree node " + node["name"]);
      }
      has_tree = true;
      node.clear();
    }
    uses_shares_ = is_functional || (has_tree && parse_number<double>(scheduler["weight_tickets_share"]) > 0.0);
    if (has_tree && parse_number<int>(scheduler["halftime"]) > 0)
      policy_["shares"]["half_life"] = scheduler["halftime"] + 'h';
    if (const auto most = parse_number<int>(scheduler["maxujobs"]); most > 0) add_limit("user")["tasks"] = *most;
  }

  void import_parallel_environments() {
    for (const std::string& name : cell_.names("-spl")) {
      Object environment = cell_.object({"-sp", name});
      const std::string& rule = environment["allocation_rule"];
      (policy_["parallel_environments"][name] = one_line())["allocation"] =
          rule.starts_with('$') ? rule.substr(1) : rule;
      note_settings("parallel environment " + name, environment,
                    {"start_proc_args", "stop_proc_args", "user_lists", "xuser_lists"}, {"/bin/true"});
    }
  }

  YAML::Node add_limit(const std::string& per) {
    YAML::Node limit = one_line();
    limit["per"] = per;
    limits_.push_back(limit);
    return limit;
  }

  void import_queues() {
    std::multimap<int, Object> queues;
    for (const std::string& name : cell_.names("-sql")) {
      Object queue = cell_.object({"-sq", name});
      for (auto& [key, value] : queue) {
        const auto bracket = value.find('[');
        if (key == "slots" || bracket == std::string::npos) continue;
        notes_.push_back(
            formatted("queue {}: {} on single hosts, {}", name, key, join(split_words(value.substr(bracket)), " ")));
        value = join(items(value.substr(0, bracket)), " ");
      }
      queues.emplace(parse_number<int>(queue["seq_no"]).value_or(0), std::move(queue));
    }
    for (auto& [order, queue] : queues) import_queue(queue["qname"], queue);
  }

  void import_queue(const std::string& name, Object& queue) {
    YAML::Node entry = policy_["queues"][name];
    entry["groups"] = list_of({group_for(name + "-hosts", items(queue["hostlist"]))});
    if (const Names users = access_of(queue["user_lists"], queue["xuser_lists"]); !users.empty())
      entry["users"] = list_of(users);
    Names projects = items(queue["projects"]);
    for (const std::string& excluded : items(queue["xprojects"])) projects.push_back('!' + excluded);
    if (!projects.empty()) entry["projects"] = list_of(projects);
    if (queue["h_rt"] != "INFINITY") entry["max_runtime"] = queue["h_rt"];
    if (uses_shares_) entry["order"] = "fair-share";
    if (queue["rerun"] == "TRUE") entry["rerunnable"] = true;
    if (const auto notice = parse_duration(queue["notify"]); notice && notice != Habits().notify)
      entry["notify"] = queue["notify"];
    if (const std::string& calendar = queue["calendar"]; !calendar.empty()) {
      entry["window"] = calendar;
      if (import_window(calendar)) entry["at_close"] = "suspend";
    }
    import_subordinates(name, queue["subordinate_list"], entry);
    import_slots(name, queue);
    note_settings("queue " + name, queue,
                  {"prolog",
                   "epilog",
                   "starter_method",
                   "suspend_method",
                   "resume_method",
                   "terminate_method",
                   "load_thresholds",
                   "suspend_thresholds",
                   "complex_values",
                   "owner_list",
                   "s_rt",
                   "s_cpu",
                   "h_cpu",
                   "s_fsize",
                   "h_fsize",
                   "s_data",
                   "h_data",
                   "s_stack",
                   "h_stack",
                   "s_core",
                   "h_core",
                   "s_rss",
                   "h_rss",
                   "s_vmem",
                   "h_vmem"});
  }

  // Says whether it suspends.
  bool import_window(const std::string& name) {
    Object calendar = cell_.object({"-scal", name});
    const ImportedCalendar imported = import_calendar(calendar["week"], calendar["year"]);
    if (!windows_.insert(name).second) return imported.suspends;
    policy_["windows"][name]["open"] = imported.open;
    if (!imported.holidays.empty()) policy_["windows"][name]["holidays"] = list_of(imported.holidays);
    for (const std::string& entry : imported.left_out) notes_.push_back(formatted("calendar {}: {}", name, entry));
    return imported.suspends;
  }

  // Either QUEUE[=SLOTS],... or slots=N(QUEUE[:ORDER[:WHICH]],...).
  void import_subordinates(const std::string& name, std::string list, YAML::Node& entry) {
    if (list.empty()) return;
    if (const auto open = list.find('('); open != std::string::npos) {
      list = list.substr(open + 1, list.find(')') - open - 1);
    } else {
      notes_.push_back(formatted(
          "queue {}: subordinate_list {} suspends whole queues; now only the tasks whose slots are needed are", name,
          list));
    }
    Names queues;
    for (const std::string& item : items(list)) queues.push_back(item.substr(0, item.find_first_of("=:")));
    entry["preempts"] = list_of(queues);
  }

  // A queue's slots on a host are a limit here, since the host's own slots are shared by its queues.
  void import_slots(const std::string& name, Object& queue) {
    std::string text = queue["slots"];
    std::erase_if(text, [](char each) { return each == '[' || each == ']'; });
    auto entries = items(text);
    Object slots_on;
    for (const std::string& host : hosts_of(items(queue["hostlist"]))) slots_on[host] = entries.at(0);
    std::ranges::stable_partition(entries,
                                  [](const std::string& each) { return each.starts_with('@'); });  // Hosts beat groups.
    for (const std::string& each : entries) {
      if (!each.contains('=')) continue;
      for (const std::string& host : hosts_of({each.substr(0, each.find('='))}))
        slots_on[host] = each.substr(each.find('=') + 1);
    }
    std::map<std::string, Names> hosts_with;
    for (const auto& [host, slots] : slots_on) hosts_with[slots].push_back(host);
    for (const auto& [slots, hosts] : hosts_with) {
      YAML::Node limit = add_limit("host");
      limit["queues"] = list_of({name});
      if (hosts_with.size() > 1) limit["groups"] = list_of({group_for(formatted("{}-with-{}", name, slots), hosts)});
      limit["slots"] = slots;
    }
  }

  void import_quotas() {
    const std::string text = cell_.ask({"-srqs"});
    std::string set;
    bool enabled = true;
    Names taken;
    for (const auto line : split(text, '\n')) {
      Names words = split_words(line);
      if (words.size() < 2) continue;
      if (words[0] == "name") std::tie(set, taken) = std::pair(words[1], Names());
      if (words[0] == "enabled") enabled = lower_case(words[1]) == "true";
      if (words[0] != "limit" || !enabled) continue;
      try {
        import_quota_rule(words, taken);
      } catch (const InputError& error) {
        notes_.push_back(formatted("quota {}: {} ({})", set, join(words, " "), error.what()));
      }
    }
  }

  // Within a set only the first rule that matches counts, where here all do. `taken` has the users of earlier rules, or
  // "?" once those have had other filters.
  void import_quota_rule(const Names& words, Names& taken) {
    const auto to = std::ranges::find(words, "to");
    Object filters;
    for (auto word = words.begin() + 1; word < to; word += 2) filters[*word] = word[1];
    filters.erase("name");
    const Names earlier = taken;
    std::string users = filters.contains("users") && filters.size() == 1 ? filters["users"] : "?";
    std::erase_if(users, [](char each) { return each == '{' || each == '}'; });
    taken.append_range(items(users));
    if (std::ranges::any_of(earlier, [](auto& user) { return user == "?" || user.starts_with('!'); })) {
      throw InputError("it applies only where an earlier rule of its set does not");
    }

    YAML::Node limit = one_line();
    limit["per"] = "cluster";
    if (!earlier.empty()) filters.try_emplace("users", "*");
    for (auto [kind, list] : filters) {
      if (list.starts_with('{')) {
        if (limit["per"].as<std::string>() != "cluster") throw InputError("it is counted for two things at once");
        limit["per"] = kind.substr(0, kind.size() - 1);
        list = list.substr(1, list.size() - 2);
      }
      Names names = kind == "users" ? quota_users(list, earlier) : items(list);
      if (kind == "pes") throw InputError("limits do not go by parallel environment");
      if (names == Names{"*"}) continue;
      const auto is_pattern_or_negated = [](const std::string& name) {
        return is_pattern(name) || name.starts_with('!');
      };
      if ((kind == "hosts" || kind == "queues") && std::ranges::any_of(names, is_pattern_or_negated))
        throw InputError("it has patterns");
      limit[kind == "hosts" ? "groups" : kind] =
          list_of(kind == "hosts" ? Names{group_for(formatted("quota-{}", limits_.size() + 1), names)} : names);
    }
    for (const auto& [name, value] : assignments(join(std::span(to + 1, words.end()), ","))) {
      const bool is_memory = name == "mem_free" || name == "h_vmem" || name == "h_rss";
      if (value.starts_with('$') || (!is_memory && name != "slots" && !resources_.contains(name)))
        throw InputError("it limits " + name + '=' + value);
      limit[is_memory ? "memory" : name] = value;
    }
    limits_.push_back(limit);
  }

  Names quota_users(const std::string& list, const Names& earlier) {
    Names entries = items(list);
    for (const std::string& user : earlier) entries.push_back('!' + user);
    Names users;
    for (const std::string& entry : entries) {
      const std::string sign = entry.starts_with('!') ? "!" : "";
      const bool is_list = entry.substr(sign.size()).starts_with('@');
      users.append_range(is_list ? users_of(entry.substr(sign.size() + 1), sign) : Names{entry});
    }
    if (users.empty()) throw InputError("it applies to nobody");
    return users;
  }

  const GridEngineCell& cell_;
  YAML::Node policy_{YAML::NodeType::Map};
  YAML::Node limits_{YAML::NodeType::Sequence};
  Names notes_;
  std::set<std::string> groups_;
  std::set<std::string> windows_;
  std::set<std::string> resources_;
  std::set<std::string> projects_;
  bool uses_shares_ = false;
};

}  // namespace

int run_policy_import(const Invocation& invocation) {
  const std::string path = invocation.operands().empty() ? "" : invocation.only_operand("file");
  if (!path.empty() && file_exists(path)) throw InputError(path + " exists; name a new file");
  const GridEngineCell cell(invocation.value("qconf"));
  const Importer importer(cell);
  std::string text = "# Imported from Grid Engine.\n";
  if (!importer.notes().empty()) {
    append(text, "# Not carried over:\n#   {}\n", join(importer.notes(), "\n#   "));
    complain("Not carried over:\n  {}\n", join(importer.notes(), "\n  "));
  }
  text += importer.text();
  path.empty() ? write_out(text) : write_all(open_file(path, O_WRONLY | O_CREAT | O_EXCL, 0666).get(), text);
  // After it is written, so that a file which needs mending is there to be mended.
  std::ignore = parse_policy(text, path.empty() ? "the imported policy" : path);
  return 0;
}

}  // namespace nightjar

#include <algorithm>
#include <array>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "schedd/engine/cluster_view.hpp"

namespace nightjar {
namespace {

using Settings = std::vector<std::pair<std::string, std::string>>;

void add_object(ClusterView& view, const char* kind, const std::string& name, const Settings& settings = {}) {
  ConfigObject& object = *view.add_objects();
  object.set_kind(kind);
  object.set_name(name);
  for (const auto& [key, value] : settings) add_pair(*object.mutable_settings(), key, value.empty() ? "NONE" : value);
}

std::string clock_text(std::optional<Duration> span) {
  if (!span) return "INFINITY";
  const auto total = std::chrono::ceil<std::chrono::seconds>(*span).count();
  return formatted("{:02}:{:02}:{:02}", total / 3600, total / 60 % 60, total % 60);
}

template <class Items, class Name>
std::string names(const Items& items, Name name) {
  std::vector<std::string> found;
  for (const auto& item : items) found.push_back(name(item));
  std::erase(found, "");
  return join(found, " ");
}

std::string listed(const NameList& list, bool excluded) {
  return names(list, [&](const std::string& entry) {
    return entry.starts_with('!') == excluded ? entry.substr(excluded ? 1 : 0) : "";
  });
}

void add_queue(const State& state, QueueIndex index, ClusterView& view) {
  const Policy& policy = *state.policy;
  const Queue& queue = policy.queues[index];
  const auto serves = [&](const Host& host) { return host.profile.access[index] != Access::none; };
  const auto first = std::ranges::find_if(state.hosts, serves);
  const std::uint32_t usual = first == state.hosts.end() ? 0 : first->profile.facts.slots();
  std::string slots = std::to_string(usual);
  for (const Host& host : state.hosts) {
    if (serves(host) && host.profile.facts.slots() != usual)
      append(slots, ",[{}={}]", host.name(), host.profile.facts.slots());
  }
  Settings settings{
      {"qname", queue.name},
      {"hostlist", names(state.hosts, [&](const Host& host) { return serves(host) ? host.name() : ""; })},
      {"seq_no", std::to_string(index)},
      {"load_thresholds",
       names(queue.thresholds, [](const Threshold& each) { return formatted("{}={:g}", each.name, each.value); })},
      {"qtype", "BATCH INTERACTIVE"},
      {"ckpt_list", ""},
      {"pe_list", names(policy.parallel_environments, [](const auto& each) { return each.name; })},
      {"rerun", queue.rerunnable ? "TRUE" : "FALSE"},
      {"slots", slots},
      {"shell", "/bin/bash"},
      {"prolog", queue.habits.prolog},
      {"epilog", queue.habits.epilog},
      {"shell_start_mode", "unix_behavior"},
      {"notify", clock_text(queue.habits.notify)},
      {"user_lists", listed(queue.users, false)},
      {"xuser_lists", listed(queue.users, true)},
      {"subordinate_list", names(queue.preempts, [&](QueueIndex each) { return policy.queues[each].name; })},
      {"complex_values", ""},
      {"projects", listed(queue.projects, false)},
      {"xprojects", listed(queue.projects, true)},
      {"calendar", queue.window ? policy.windows[*queue.window].name : ""},
      {"s_rt", "INFINITY"},
      {"h_rt", clock_text(queue.max_runtime)}};
  for (const char* limit : {"cpu", "fsize", "data", "stack", "core", "rss", "vmem"}) {
    for (const char kind : {'s', 'h'}) settings.emplace_back(formatted("{}_{}", kind, limit), "INFINITY");
  }
  add_object(view, "q", queue.name, settings);
}

void add_resource(ClusterView& view, const Resource& resource, const char* consumable) {
  constexpr std::array types{"TIME", "MEMORY", "INT", "RESTRING"};
  constexpr std::array defaults{"0:0:0", "0", "0", "NONE"};
  const auto type = static_cast<std::size_t>(resource.type);
  add_object(view, "c", resource.name,
             {{"shortcut", resource.shortcut},
              {"type", types.at(type)},
              {"relop", resource.type == ValueType::pattern || resource.name == "num_proc" ? "==" : "<="},
              {"requestable", "YES"},
              {"consumable", consumable},
              {"default", resource.name == "slots" ? "1" : defaults.at(type)},
              {"urgency", "0"}});
}

void add_hosts(const State& state, ClusterView& view) {
  const Policy& policy = *state.policy;
  for (const Host& host : state.hosts) {
    if (host.membership.removed()) continue;
    std::vector<std::string> values;
    for (std::size_t index = 0; index < policy.resources.size(); ++index) {
      const std::string& value = host.profile.attributes[index];
      if (!value.empty()) values.push_back(policy.resources[index].kind.name + '=' + value);
    }
    const HostFacts& facts = host.profile.facts;
    add_object(view, "e", host.name(),
               {{"hostname", host.name()},
                {"complex_values", join(values, ",")},
                {"load_values", formatted("arch={},num_proc={},mem_total={}M", facts.arch(), facts.processors(),
                                          facts.memory_bytes() >> 20U)},
                {"processors", std::to_string(facts.processors())}});
  }
  for (GroupIndex index = 0; index < policy.groups.size(); ++index) {
    const std::string name = '@' + policy.groups[index].name;
    add_object(view, "hgrp", name,
               {{"group_name", name}, {"hostlist", names(state.hosts, [&](const Host& host) {
                                         return host.profile.groups[index] && !host.membership.removed() ? host.name()
                                                                                                         : "";
                                       })}});
  }
}

}  // namespace

void add_config_objects(const State& state, const std::string& administrator, ClusterView& view) {
  const Policy& policy = *state.policy;
  for (QueueIndex index = 0; index < policy.queues.size(); ++index) add_queue(state, index, view);
  add_hosts(state, view);
  for (const auto& [name, allocation] : policy.parallel_environments) {
    add_object(view, "p", name,
               {{"pe_name", name},
                {"slots", std::to_string(limits::slots)},
                {"user_lists", ""},
                {"xuser_lists", ""},
                {"start_proc_args", ""},
                {"stop_proc_args", ""},
                {"allocation_rule", allocation.text()},
                {"control_slaves", "TRUE"},
                {"job_is_first_task", "FALSE"},
                {"urgency_slots", "min"},
                {"accounting_summary", "TRUE"}});
  }
  // Tools look for exactly one consumable kind of memory.
  for (const Resource& resource : built_in_resources())
    add_resource(view, resource, resource.name == "mem_free" ? "YES" : "NO");
  add_resource(view, {"slots", "s", ValueType::count}, "YES");
  for (const SiteResource& site : policy.resources)
    add_resource(view, site.kind, site.is_attribute ? "NO" : site.per_slot ? "YES" : "JOB");
  for (const auto& [name, project] : policy.projects) {
    add_object(view, "prj", name,
               {{"name", name},
                {"oticket", "0"},
                {"fshare", formatted("{:g}", project.share)},
                {"acl", listed(project.members, false)},
                {"xacl", listed(project.members, true)}});
  }
  for (const WindowClock& window : state.windows) {
    add_object(view, "cal", window.state().name(),
               {{"calendar_name", window.state().name()},
                {"state", window.is_open() ? "on" : "off"},
                {"next_change", window.next_flip() == never ? "" : policy.time_text(window.next_flip())}});
  }
  add_object(view, "conf", "global",
             {{"mailer", "sendmail"},
              {"shell_start_mode", "unix_behavior"},
              {"login_shells", policy.queues.front().habits.login_shell ? "sh,bash,dash,ksh,zsh,csh,tcsh" : "none"},
              {"enforce_project", "false"},
              {"finished_jobs", "100"},
              {"max_aj_instances", "0"},
              {"max_aj_tasks", std::to_string(limits::task_number)},
              {"max_u_jobs", "0"},
              {"max_jobs", "0"}});
  add_object(view, "sconf", "global",
             {{"algorithm", "default"},
              {"schedule_interval", "0:0:0"},
              {"maxujobs", "0"},
              {"schedd_job_info", "true"},
              {"halftime", formatted("{:g}", seconds(policy.half_life) / 3600)}});
  for (const char* kind : {"m", "o"}) {
    std::set<std::string> users(policy.administrators.begin(), policy.administrators.end());
    if (kind[0] == 'o') users.insert(policy.operators.begin(), policy.operators.end());
    users.insert(administrator);
    for (const std::string& user : users) add_object(view, kind, user);
  }
}

}  // namespace nightjar

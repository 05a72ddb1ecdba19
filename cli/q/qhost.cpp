#include <algorithm>
#include <array>
#include <map>

#include "cli/client/json.hpp"
#include "cli/client/output.hpp"
#include "cli/q/commands.hpp"
#include "cli/q/job_rows.hpp"
#include "cli/q/queue_selection.hpp"
#include "cli/q/xml.hpp"
#include "core/input_error.hpp"
#include "core/resources.hpp"

namespace nightjar {
namespace {

constexpr std::string_view qhost_options = R"(  -h HOSTS                   only these hosts
  -l NAME=VALUE,...          only hosts that could meet this request
  -q                         with their queues
  -j                         with their jobs
  -u USERS                   with these users' jobs
  -F [RESOURCES]             with what is left of resources
  -ncb                       without sockets, cores and threads
  -xml                       print XML
)";

constexpr std::array value_names{"arch_string", "num_proc",  "m_socket", "m_core",     "m_thread",
                                 "load_avg",    "mem_total", "mem_used", "swap_total", "swap_used"};
using Values = std::array<std::string, value_names.size()>;

std::string size_text(std::uint64_t bytes) {
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; value >= 1024 && unit < 4; ++unit) value /= 1024;
  return formatted("{:.1f}{}", value, unit == 0 ? "" : std::string(1, "KMGT"[unit - 1]));
}

struct Shown {
  std::string name;
  Values values;
  std::vector<Pair> resources;
  std::vector<const QueueInstance*> queues;
  std::vector<const TaskRow*> rows;
};

Values values_of(const HostView& host) {
  const HostFacts& facts = host.facts();
  const auto measured = [&](std::uint64_t bytes) { return host.has_load() ? size_text(bytes) : "-"; };
  return {facts.arch(),
          std::to_string(facts.processors()),
          std::to_string(facts.sockets()),
          std::to_string(facts.cores()),
          std::to_string(facts.processors()),
          host.has_load() ? load_text(host) : "-",
          size_text(facts.memory_bytes()),
          measured(host.load().memory_used_bytes()),
          measured(host.load().swap_bytes()),
          measured(host.load().swap_used_bytes())};
}

void print_text(const std::vector<Shown>& hosts, bool with_topology) {
  print("HOSTNAME                ARCH         NCPU{}  LOAD  MEMTOT  MEMUSE  SWAPTO  SWAPUS\n{}\n",
        with_topology ? " NSOC NCOR NTHR" : "", std::string(with_topology ? 94 : 79, '-'));
  RowPrinter printer({.each_slot = true});
  for (const auto& [name, v, resources, queues, rows] : hosts) {
    print("{:<23} {:<12} {:>4}{} {:>5} {:>7} {:>7} {:>7} {:>7}\n", name, v[0], v[1],
          with_topology ? formatted(" {:>4} {:>4} {:>4}", v[2], v[3], v[4]) : "", v[5], v[6], v[7], v[8], v[9]);
    std::string_view lead = "    Host Resource(s):      ";
    for (const Pair& each : resources) print("{}{}={}\n", std::exchange(lead, "   "), each.key(), each.value());
    for (const QueueInstance* queue : queues)
      print("   {:<20} BIP   {:<14} {}\n", queue->queue(), slots_text(*queue), queue->states());
    if (!rows.empty()) printer.print_header();
    for (const TaskRow* row : rows) printer.print(*row);
  }
}

void print_xml(const std::vector<Shown>& hosts) {
  XmlDocument document("qhost");
  for (const Shown& shown : hosts) {
    Element host = document.root().add("host").with("name", shown.name);
    for (std::size_t at = 0; at < value_names.size(); ++at)
      host.add("hostvalue", shown.values.at(at)).with("name", value_names.at(at));
    for (const Pair& each : shown.resources) {
      host.add("resourcevalue", each.value())
          .with("name", each.key().substr(3))
          .with("dominance", each.key().substr(0, 2));
    }
    for (const QueueInstance* instance : shown.queues) {
      Element queue = host.add("queue").with("name", instance->queue());
      const auto add = [&](const char* name, const auto& value) {
        queue.add("queuevalue", value).with("qname", instance->queue()).with("name", name);
      };
      add("qtype_string", "BIP");
      add("slots_used", instance->used_slots());
      add("slots", instance->slots());
      add("slots_resv", 0);
      add("state_string", instance->states());
    }
    for (const TaskRow* row : shown.rows) {
      const std::string id = std::to_string(row->job());
      Element job = host.add("job").with("name", id);
      const auto add = [&](const char* name, const auto& value) {
        job.add("jobvalue", value).with("jobid", id).with("name", name);
      };
      add("job_name", row->name());
      add("job_owner", row->owner());
      add("job_state", row->state());
      add("start_time", row->since_us() / 1'000'000);
      add("qinstance_name", row->queue() + '@' + row->host());
      add("pe_master", role_of(*row));
      if (!row->tasks().empty()) add("taskid", row->tasks());
    }
  }
  document.print();
}

void print_json(const ClusterView& view, const std::vector<Shown>& hosts) {
  JsonArrayPrinter array;
  for (const HostView& host : view.hosts()) {
    const auto shown = std::ranges::find(hosts, host.facts().name(), &Shown::name);
    if (shown == hosts.end()) continue;
    const auto number = [](auto value) { return static_cast<double>(value); };
    std::vector<JsonField> fields{{"name", shown->name},
                                  {"arch", host.facts().arch()},
                                  {"processors", number(host.facts().processors())},
                                  {"slots", number(host.facts().slots())},
                                  {"memory_bytes", number(host.facts().memory_bytes())}};
    if (host.has_load()) {
      fields.insert(fields.end(), {{"load", host.load().load_average()},
                                   {"memory_used_bytes", number(host.load().memory_used_bytes())}});
    }
    for (const Pair& each : shown->resources) fields.emplace_back(each.key(), each.value());
    std::vector<std::string> queues;
    for (const QueueInstance* instance : shown->queues) queues.push_back(to_json(json_fields(*instance)));
    std::vector<std::string> jobs;
    for (const TaskRow* row : shown->rows) jobs.push_back(to_json(*row));
    fields.insert(fields.end(), {{"queues", queues}, {"jobs", jobs}});
    array.add(to_json(fields));
  }
  array.finish();
}

}  // namespace

int qhost(Arguments& arguments) {
  QueueSelection selection;
  List query;
  std::string names = "*";
  std::optional<std::string> resources;
  bool with_queues = false;
  bool with_topology = true;
  bool xml = false;
  while (!arguments.empty()) {
    if (arguments.take("-h")) {
      std::ranges::replace(names = arguments.value(), ',', '|');
    } else if (arguments.take("-F")) {
      resources = arguments.at_operand() ? arguments.value() : "";
    } else if (arguments.take("-u")) {
      query.clear_users();
      add_users(*query.mutable_users(), arguments.value());
    } else if (arguments.take("-j")) {
      if (query.users().empty()) add_users(*query.mutable_users(), "*");
    } else if (arguments.take("-q")) {
      with_queues = true;
    } else if (arguments.take("-xml")) {
      xml = true;
    } else if (arguments.take("-ncb")) {
      with_topology = false;
    } else if (!arguments.take_request("-l", *selection.filter.mutable_needs()) && !arguments.take_common()) {
      arguments.refuse_next();
    }
  }
  if (arguments.wants_help()) return arguments.print_help("[OPTION...]", qhost_options);
  Connection connection = arguments.connect();
  const ClusterView view = selection.view(connection);
  JobRows jobs;
  if (!query.users().empty())
    jobs.fetch(connection, query, true, [](const TaskRow& row) { return !row.host().empty(); });

  std::map<std::string, Shown> by_name;
  for (const QueueInstance& instance : view.instances()) by_name[instance.host()].queues.push_back(&instance);
  for (const TaskRow* row : jobs.rows()) by_name[row->host()].rows.push_back(row);
  std::vector<Shown> hosts{{"global"}};
  hosts[0].values.fill("-");
  for (const HostView& host : view.hosts()) {
    Shown& shown = by_name[host.facts().name()];
    if (!matches_expression(names, host.facts().name()) ||
        (shown.queues.empty() && !selection.filter.needs().resources().empty()))
      continue;
    shown.name = host.facts().name();
    shown.values = values_of(host);
    if (resources) shown.resources = resources_named(host, *resources);
    if (!with_queues) shown.queues.clear();
    hosts.push_back(std::move(shown));
  }
  const auto is_named = [&](const HostView& host) { return matches_expression(names, host.facts().name()); };
  if (names != "*" && names != "global" && std::ranges::none_of(view.hosts(), is_named))
    throw InputError("there is no host " + cited(names));
  arguments.wants_json() ? print_json(view, hosts) : xml ? print_xml(hosts) : print_text(hosts, with_topology);
  return 0;
}

}  // namespace nightjar

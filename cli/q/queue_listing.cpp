#include "cli/q/queue_listing.hpp"

#include <map>

#include "cli/client/json.hpp"
#include "cli/client/output.hpp"
#include "cli/q/queue_selection.hpp"
#include "cli/q/xml.hpp"

namespace nightjar {
namespace {

// By QUEUE@HOST; waiting rows are under "@".
using RowsByInstance = std::map<std::string, std::vector<const TaskRow*>>;

std::vector<Pair> resources_of(const ClusterView& view, const QueueInstance& instance, const FullListing& options) {
  if (!options.resources) return {};
  HostView host = host_of(view, instance);
  Pair& slots = *host.add_resources();
  slots.set_key("qc:slots");
  slots.set_value(std::to_string(instance.free_slots()));
  return resources_named(host, *options.resources);
}

void print_text(const ClusterView& view, RowsByInstance& rows, const FullListing& options) {
  RowPrinter printer(options.layout);
  if (!view.instances().empty())
    print("queuename                      qtype resv/used/tot. load_avg arch          states\n");
  for (const QueueInstance& instance : view.instances()) {
    if (options.without_empty && rows[name_of(instance)].empty()) continue;
    const HostView& host = host_of(view, instance);
    print("{}\n{:<30} BIP   {:<14} {:<8} {:<13} {}\n", std::string(81, '-'), name_of(instance), slots_text(instance),
          load_text(host), host.facts().arch(), instance.states());
    for (const Pair& resource : resources_of(view, instance, options))
      print("\t{}={}\n", resource.key(), resource.value());
    for (const TaskRow* row : rows[name_of(instance)]) printer.print(*row);
  }
  if (rows["@"].empty()) return;
  print("\n{0}\n - PENDING JOBS - PENDING JOBS - PENDING JOBS - PENDING JOBS - PENDING JOBS\n{0}\n",
        std::string(76, '#'));
  for (const TaskRow* row : rows["@"]) printer.print(*row);
}

void print_xml(const ClusterView& view, RowsByInstance& rows, const FullListing& options) {
  XmlDocument document("job_info");
  Element queues = document.root().add("queue_info");
  for (const QueueInstance& instance : view.instances()) {
    if (options.without_empty && rows[name_of(instance)].empty()) continue;
    const HostView& host = host_of(view, instance);
    Element queue = queues.add("Queue-List");
    queue.add("name", name_of(instance));
    queue.add("qtype", "BIP");
    queue.add("slots_used", instance.used_slots());
    queue.add("slots_resv", 0);
    queue.add("slots_total", instance.slots());
    if (host.has_load()) queue.add("load_avg", load_text(host));
    queue.add("arch", host.facts().arch());
    if (!instance.states().empty()) queue.add("state", instance.states());
    for (const Pair& each : resources_of(view, instance, options)) {
      queue.add("resource", each.value()).with("name", each.key().substr(3)).with("type", each.key().substr(0, 2));
    }
    for (const TaskRow* row : rows[name_of(instance)]) add_job_list(queue, *row, options.layout);
  }
  const Element pending = document.root().add("job_info");
  for (const TaskRow* row : rows["@"]) add_job_list(pending, *row, options.layout);
  document.print();
}

void print_json(const ClusterView& view, const JobRows& jobs, const FullListing& options) {
  JsonArrayPrinter queues;
  write_out("{\"queues\": ");
  for (const QueueInstance& instance : view.instances()) {
    auto fields = json_fields(instance);
    for (const Pair& each : resources_of(view, instance, options)) fields.emplace_back(each.key(), each.value());
    queues.add(to_json(fields));
  }
  queues.finish();
  JsonArrayPrinter rows;
  write_out(", \"jobs\": ");
  for (const TaskRow* row : jobs.rows()) rows.add(to_json(*row));
  rows.finish();
  write_out("}\n");
}

struct QueueTotals {
  double load = 0;
  double hosts = 0;
  std::uint32_t used = 0;
  std::uint32_t available = 0;
  std::uint32_t total = 0;
  std::uint32_t off_for_now = 0;
  std::uint32_t needing_attention = 0;
};

}  // namespace

void print_full_listing(const ClusterView& view, const JobRows& jobs, const FullListing& options, Format format) {
  if (format == Format::json) return print_json(view, jobs, options);
  RowsByInstance rows;
  for (const TaskRow* row : jobs.rows()) rows[row->queue() + '@' + row->host()].push_back(row);
  format == Format::xml ? print_xml(view, rows, options) : print_text(view, rows, options);
}

void print_cluster_summary(const ClusterView& view, Format format) {
  std::map<std::string, QueueTotals> queues;
  for (const QueueInstance& instance : view.instances()) {
    QueueTotals& totals = queues[instance.queue()];
    const HostView& host = host_of(view, instance);
    totals.load += host.load().load_average() / std::max(1U, host.facts().processors());
    totals.hosts += 1;
    totals.used += instance.used_slots();
    totals.total += instance.slots();
    if (instance.states().empty()) {
      totals.available += instance.free_slots();
    } else {
      (instance.states().find_first_of("dsuE") != std::string::npos ? totals.needing_attention : totals.off_for_now) +=
          instance.slots();
    }
  }
  XmlDocument document("job_info");
  JsonArrayPrinter array;
  if (format == Format::text) {
    print("CLUSTER QUEUE                   CQLOAD   USED    RES  AVAIL  TOTAL aoACDS  cdsuE  \n{}\n",
          std::string(80, '-'));
  }
  for (const auto& [name, totals] : queues) {
    const std::vector<std::pair<const char*, double>> figures{{"load", totals.load / totals.hosts},
                                                              {"used", totals.used},
                                                              {"resv", 0},
                                                              {"available", totals.available},
                                                              {"total", totals.total},
                                                              {"temp_disabled", totals.off_for_now},
                                                              {"manual_intervention", totals.needing_attention}};
    Element summary = document.root().add("cluster_queue_summary");
    summary.add("name", name);
    std::vector<JsonField> fields{{"name", name}};
    std::string line = formatted("{:<30} ", name);
    for (const auto& [key, value] : figures) {
      const bool is_load = fields.size() == 1;
      summary.add(key, formatted("{:.{}f}", value, is_load ? 5 : 0));
      append(line, "{:{}.{}f} ", value, is_load ? 7 : 6, is_load ? 2 : 0);
      fields.emplace_back(key, value);
    }
    if (format == Format::text) print("{}\n", line);
    if (format == Format::json) array.add(to_json(fields));
  }
  if (format == Format::xml) document.print();
  if (format == Format::json) array.finish();
}

}  // namespace nightjar

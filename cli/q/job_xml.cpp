// Jobs in Grid Engine's XML.

#include <algorithm>

#include "cli/q/job_description.hpp"
#include "cli/q/job_rows.hpp"
#include "cli/q/xml.hpp"
#include "core/limits.hpp"
#include "core/resources.hpp"

namespace nightjar {
namespace {

constexpr const char* xml_time_format = "%Y-%m-%dT%H:%M:%S";

std::int64_t epoch(std::int64_t microseconds) { return microseconds / 1'000'000; }

void add_requests(Element job, const TaskRow& row) {
  const Needs& needs = row.request().needs();
  job.add("full_job_name", row.name());
  if (!needs.parallel_environment().empty()) {
    job.add("requested_pe", slot_range(needs)).with("name", needs.parallel_environment());
    if (!row.host().empty()) job.add("granted_pe", row.slots()).with("name", needs.parallel_environment());
  }
  for (const auto& each : needs.resources())
    job.add("hard_request", each.value()).with("name", each.name()).with("resource_contribution", "0.000000");
  for (const auto& each : needs.soft_resources()) job.add("soft_request", each.value()).with("name", each.name());
  for (const auto& queue : needs.queues()) job.add("hard_req_queue", queue);
  for (const auto& queue : needs.soft_queues()) job.add("soft_req_queue", queue);
  for (const auto& name : row.request().named_predecessors()) job.add("predecessor_jobs_req", name);
  for (const auto id : row.request().predecessors()) job.add("predecessor_jobs", id);
  job.add("binding", needs.binding().empty() ? "NONE" : needs.binding());
}

void add_entry(Element parent, const TaskRow& row, const RowLayout& layout, std::string_view tasks, const char* role) {
  const bool runs = !row.host().empty();
  Element job = parent.add("job_list").with("state", runs ? "running" : row.state() == "z" ? "zombie" : "pending");
  job.add("JB_job_number", row.job());
  job.add("JAT_prio", share_text(row.priority()));
  if (layout.priorities) job.add("JB_priority", row.priority());
  job.add("JB_name", row.name());
  job.add("JB_owner", row.owner());
  if (layout.extended) {
    job.add("JB_project", row.request().needs().project());
    job.add("JB_department", "defaultdepartment");
  }
  job.add("state", row.state());
  job.add(runs ? "JAT_start_time" : "JB_submission_time", format_local_time(time_of(row.since_us()), xml_time_format));
  if (layout.urgency && row.request().deadline_us() != 0) {
    job.add("JB_deadline", format_local_time(time_of(row.request().deadline_us()), xml_time_format));
  }
  if (layout.with_queue) job.add("queue_name", runs ? row.queue() + '@' + row.host() : "");
  if (role != nullptr) job.add("master", role);
  job.add("slots", role != nullptr ? 1 : row.slots());
  if (!tasks.empty()) job.add("tasks", tasks);
  if (layout.requests) add_requests(job, row);
}

void add_range(Element parent, std::uint32_t first, std::uint32_t last, std::uint32_t step) {
  parent.add("RN_min", first);
  parent.add("RN_max", last);
  parent.add("RN_step", step);
}

// Lists are left out when they are empty.
template <class Items, class Fill>
void add_list(Element job, const char* list_name, const char* item_name, const Items& items, Fill fill) {
  if (items.empty()) return;
  Element list = job.add(list_name);
  for (const auto& item : items) fill(list.add(item_name), item);
}

void add_lists(Element job, const JobDetail& detail) {
  const JobSpec& spec = detail.record().spec();
  const auto resource = [](Element entry, const ResourceRequest& request) {
    entry.add("CE_name", request.name());
    entry.add("CE_stringval", request.value());
    entry.add("CE_doubleval", formatted("{:.6f}", amount_of(request).value_or(0)));
  };
  const auto as = [](const char* name) { return [name](Element entry, const auto& value) { entry.add(name, value); }; };
  const auto variable = [](Element entry, std::string_view text) {
    entry.add("VA_variable", text.substr(0, text.find('=')));
    entry.add("VA_value", text.substr(text.find('=') + 1));
  };
  for (const auto& [name, path] :
       {std::pair("JB_stdout_path_list", spec.stdout_path()), std::pair("JB_stderr_path_list", spec.stderr_path()),
        std::pair("JB_stdin_path_list", spec.stdin_path()), std::pair("JB_shell_list", spec.shell())}) {
    if (!path.empty()) job.add(name).add("path_list").add("PN_path", path);
  }
  add_list(job, "JB_hard_resource_list", "qstat_l_requests", spec.needs().resources(), resource);
  add_list(job, "JB_soft_resource_list", "qstat_l_requests", spec.needs().soft_resources(), resource);
  add_list(job, "JB_hard_queue_list", "destin_ident_list", spec.needs().queues(), as("QR_name"));
  add_list(job, "JB_soft_queue_list", "destin_ident_list", spec.needs().soft_queues(), as("QR_name"));
  add_list(job, "JB_job_args", "element", spec.arguments(), as("ST_name"));
  add_list(job, "JB_jid_predecessor_list", "job_predecessors", detail.predecessors(), as("JRE_job_number"));
  add_list(job, "JB_jid_successor_list", "ulong_sublist", detail.successors(), as("JRE_job_number"));
  add_list(job, "JB_context", "context_list", spec.context(), variable);
  std::vector<std::string> variables{"__SGE_PREFIX__O_WORKDIR=" + spec.submit_directory()};
  for (const std::string& entry : detail.environment().submitter())
    variables.push_back("__SGE_PREFIX_" + entry.substr(std::min<std::size_t>(3, entry.size())));
  for (const auto* list : {&detail.environment().exported(), &detail.environment().named()})
    variables.insert(variables.end(), list->begin(), list->end());
  add_list(job, "JB_env_list", "job_sublist", variables, variable);
}

void add_usage(Element list, const LiveUsage& usage) {
  const auto add = [&](const char* name, double value) {
    Element entry = list.add("scaled");
    entry.add("UA_name", name);
    entry.add("UA_value", formatted("{:.6f}", value));
  };
  add("cpu", usage.cpu_seconds());
  add("mem", usage.resident_byte_seconds() / (1 << 30));
  add("vmem", static_cast<double>(usage.virtual_bytes()));
  add("maxvmem", static_cast<double>(usage.max_virtual_bytes()));
}

void add_tasks(Element job, const JobDetail& detail) {
  constexpr int running = 128;
  constexpr int in_error = 32768;
  if (detail.summary().running() == 0 && detail.errors().empty()) return;
  Element list = job.add("JB_ja_tasks");
  auto usage = detail.usage().begin();  // In the order of the running rows.
  for (const TaskRow& row : detail.rows()) {
    if (row.host().empty()) continue;
    Element task = list.add("ulong_sublist");
    task.add("JAT_status", running);
    task.add("JAT_task_number", row.tasks().empty() ? "1" : row.tasks());
    task.add("JAT_start_time", epoch(row.since_us()));
    if (usage != detail.usage().end()) add_usage(task.add("JAT_scaled_usage_list"), *usage++);
  }
  for (const TaskError& error : detail.errors()) {
    Element task = list.add("ulong_sublist");
    task.add("JAT_status", 0);
    task.add("JAT_task_number", error.task());
    task.add("JAT_state", in_error);
    task.add("JAT_message_list").add("ulong_sublist").add("QIM_message", error.message());
  }
}

}  // namespace

void add_job_list(Element parent, const TaskRow& row, const RowLayout& layout) {
  for_each_task_text(row, layout.each_task, [&](std::string_view tasks) {
    if (!layout.each_slot || row.host().empty()) return add_entry(parent, row, layout, tasks, nullptr);
    for (std::uint32_t slot = 0; slot < row.slots(); ++slot)
      add_entry(parent, row, layout, tasks, slot == 0 ? role_of(row) : "SLAVE");
  });
}

void add_job_detail(Element parent, const JobDetail& detail) {
  const JobRecord& record = detail.record();
  const JobSpec& spec = record.spec();
  Element job = parent.add("element");
  job.add("JB_job_number", record.id());
  job.add("JB_submission_time", epoch(record.submitted_us()));
  job.add("JB_owner", record.owner().name());
  job.add("JB_uid", record.owner().uid());
  job.add("JB_group", record.owner().group_name());
  job.add("JB_gid", record.owner().gid());
  job.add("JB_account", spec.account().empty() ? "sge" : spec.account());
  job.add("JB_merge_stderr", spec.join_streams());
  if (!spec.needs().project().empty()) job.add("JB_project", spec.needs().project());
  job.add("JB_notify", spec.notify());
  job.add("JB_job_name", spec.name());
  add_lists(job, detail);
  job.add("JB_script_file", spec.command());
  add_tasks(job, detail);
  if (!spec.directory().empty()) job.add("JB_cwd", spec.directory());
  job.add("JB_deadline", epoch(spec.deadline_us()));
  job.add("JB_execution_time", epoch(spec.start_after_us()));
  job.add("JB_priority", spec.priority() + limits::max_priority);
  if (!spec.needs().parallel_environment().empty()) {
    job.add("JB_pe", spec.needs().parallel_environment());
    add_range(job.add("JB_pe_range").add("ranges"), spec.needs().min_slots(), spec.needs().max_slots(), 1);
  }
  const TaskRange& tasks = spec.array();
  add_range(job.add("JB_ja_structure").add("task_id_range"), std::max(1U, tasks.first()), std::max(1U, tasks.last()),
            std::max(1U, tasks.step()));
  job.add("JB_ja_task_concurrency", spec.max_running());
}

}  // namespace nightjar

#include "cli/q/job_description.hpp"

#include <array>

#include "core/limits.hpp"
#include "core/refusal.hpp"
#include "core/task_set.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace nightjar {
namespace {

class Block {
 public:
  // A line with no value is left out.
  void line(std::string_view key, std::string_view value) {
    if (!value.empty()) append(text_, "{:<27} {}\n", formatted("{}:", key), printable(value));
  }
  void line_if(bool present, std::string_view key, std::string_view value) { line(key, present ? value : ""); }
  void path(std::string_view key, const std::string& value) { line_if(!value.empty(), key, "NONE:NONE:" + value); }
  [[nodiscard]] std::string text() && { return std::move(text_); }

 private:
  std::string text_{record_rule};
};

std::string date(std::int64_t microseconds) { return format_local_time(time_of(microseconds), record_time_format); }

void describe_submitter(Block& block, const JobDetail& detail) {
  const JobRecord& job = detail.record();
  block.line("job_number", job.id() != 0 ? std::to_string(job.id()) : "unassigned");
  block.line_if(job.id() != 0 && !job.spec().binary(), "exec_file", formatted("job_scripts/{}", job.id()));
  block.line_if(job.id() != 0, "submission_time", date(job.submitted_us()));
  block.line("owner", job.owner().name());
  block.line("uid", std::to_string(job.owner().uid()));
  block.line("group", job.owner().group_name());
  block.line("gid", std::to_string(job.owner().gid()));
  for (const std::string_view entry : detail.environment().submitter()) {
    const std::string name = lower_case(entry.substr(0, entry.find('=')));
    block.line(name == "sge_o_logname" ? "sge_o_log_name" : printable(name), entry.substr(entry.find('=') + 1));
  }
  block.line("sge_o_workdir", job.spec().submit_directory());
}

void describe_request(Block& block, const JobDetail& detail) {
  const JobSpec& spec = detail.record().spec();
  const Needs& needs = spec.needs();
  block.line_if(spec.start_after_us() != 0, "execution_time", date(spec.start_after_us()));
  block.line_if(spec.deadline_us() != 0, "deadline", date(spec.deadline_us()));
  block.line("project", needs.project());
  block.line("account", spec.account().empty() ? "sge" : spec.account());
  block.line("cwd", spec.directory());
  block.path("stderr_path_list", spec.stderr_path());
  block.line_if(spec.join_streams(), "merge", "y");
  block.line("hard resource_list", resource_list(needs.resources()));
  block.line("soft resource_list", resource_list(needs.soft_resources()));
  block.line("mail_options", spec.mail_events());
  block.line("mail_list", mail_list(detail.record()));
  block.line("notify", spec.notify() ? "TRUE" : "FALSE");
  block.line("job_name", spec.name());
  block.path("stdout_path_list", spec.stdout_path());
  block.path("stdin_path_list", spec.stdin_path());
  block.line_if(spec.priority() != 0, "priority", std::to_string(spec.priority()));
  block.line("jobshare", "0");
  block.line("hard_queue_list", join(needs.queues(), ","));
  block.line("soft_queue_list", join(needs.soft_queues(), ","));
  block.line_if(spec.has_rerunnable(), "restart", spec.rerunnable() ? "y" : "n");
  block.line_if(!spec.shell().empty(), "shell_list", "NONE:" + spec.shell());
  auto variables = detail.environment().exported();
  variables.MergeFrom(detail.environment().named());
  block.line("env_list", join(variables, ","));
  block.line("job_args", join(spec.arguments(), ","));
  block.line("script_file", spec.command());
  block.line_if(!needs.parallel_environment().empty(), "parallel environment",
                formatted("{} range: {}", needs.parallel_environment(), slot_range(needs)));
  block.line("jid_predecessor_list (req)", join(spec.after_end(), ","));
  block.line("jid_predecessor_list", join(detail.predecessors(), ","));
  block.line("jid_successor_list", join(detail.successors(), ","));
  block.line("ja_ad_predecessor_list (req)", join(spec.after_tasks(), ","));
  std::vector<std::string> context(spec.context().begin(), spec.context().end());
  for (std::string& entry : context) entry += entry.ends_with('=') ? "NONE" : "";
  block.line("context", join(context, ","));
  block.line("binding", needs.binding());
  block.line("after_ok", join(spec.after_ok(), ","));
  block.line("after_fail", join(spec.after_fail(), ","));
  block.line_if(spec.retries() != 0, "retries", std::to_string(spec.retries()));
  block.line_if(spec.has_array(), "job-array tasks", format_task_range(spec.array()));
  block.line_if(spec.max_running() != 0, "maximum concurrency", std::to_string(spec.max_running()));
}

}  // namespace

std::string job_description(const JobDetail& detail) {
  Block block;
  describe_submitter(block, detail);
  describe_request(block, detail);
  for (const LiveUsage& usage : detail.usage()) {
    const auto size = [](std::uint64_t bytes) { return bytes == 0 ? "N/A" : usage_size(bytes); };
    const auto cpu = static_cast<std::int64_t>(usage.cpu_seconds());
    block.line(formatted("usage {:>9}", usage.task()),
               formatted("cpu={:02}:{:02}:{:02}, mem={:.5f} GB s, io=0.00000 GB, vmem={}, maxvmem={}", cpu / 3600,
                         cpu / 60 % 60, cpu % 60, usage.resident_byte_seconds() / (1 << 30),
                         size(usage.virtual_bytes()), size(usage.max_virtual_bytes())));
  }
  for (const TaskRow& row : detail.rows()) {
    for (const HostShare& share : row.shares()) {
      const std::string task = row.tasks().empty() ? "1" : row.tasks();
      std::vector<std::string> places;
      for (const Core& core : share.cores()) places.push_back(formatted("{},{}", core.socket(), core.number()));
      block.line_if(row.shares_size() > 1, formatted("slots {:>9}", task),
                    formatted("{}={}", share.host(), share.slots()));
      block.line_if(!places.empty(), formatted("binding {:>7}", task), share.host() + '=' + join(places, ":"));
      block.line_if(!share.gpus().empty(), formatted("gpus {:>10}", task),
                    share.host() + '=' + join(share.gpus(), ","));
    }
  }
  for (const TaskError& error : detail.errors())
    block.line(formatted("error reason {:>10}", error.task()), error.message());
  for (const std::string& warning : detail.record().spec().warnings()) block.line("warning", warning);
  block.line_if(detail.has_refusal(), "scheduling info", describe(detail.refusal()));
  return std::move(block).text();
}

std::string usage_size(double bytes) {
  constexpr std::array units{"B", "KB", "MB", "GB", "TB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return formatted("{:.3f}{}", bytes, units.at(unit));
}

std::string usage_size(std::uint64_t bytes) { return usage_size(static_cast<double>(bytes)); }

std::string mail_list(const JobRecord& job) {
  return job.spec().mail_to().empty() ? job.owner().name() + "@localhost" : join(job.spec().mail_to(), ",");
}

std::string resource_list(const google::protobuf::RepeatedPtrField<ResourceRequest>& requests) {
  std::string list;
  for (const ResourceRequest& request : requests) {
    append(list, "{}{}={}", list.empty() ? "" : ",", request.name(), request.value());
  }
  return list;
}

std::string slot_range(const Needs& needs) {
  if (needs.max_slots() == needs.min_slots()) return std::to_string(needs.min_slots());
  return formatted("{}-{}", needs.min_slots(),
                   needs.max_slots() == limits::slots ? "" : std::to_string(needs.max_slots()));
}

}  // namespace nightjar

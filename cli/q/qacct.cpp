#include <array>
#include <cstring>

#include "cli/client/json.hpp"
#include "cli/client/output.hpp"
#include "cli/client/requests.hpp"
#include "cli/q/commands.hpp"
#include "cli/q/job_description.hpp"
#include "cli/q/usage_summary.hpp"
#include "core/input_error.hpp"
#include "core/outcome.hpp"
#include "core/selector.hpp"
#include "core/task_set.hpp"

namespace nightjar {
namespace {

constexpr std::string_view qacct_options =
    R"(  -j [JOB]                   the records of a job, by id, name or pattern; without JOB, all
  -t FIRST[-LAST[:STEP]]     only these tasks
  -d DAYS                    only tasks started in the last DAYS days
  -b TIME                    only tasks started since then
  -e TIME                    only tasks started until then
  -E                         those three go by the end instead
  -l NAME=VALUE,...          only jobs that requested these

Without -j, usage is summed. Each of these adds a column to sum by and, with a value, keeps only that:
  -o [USER]
  -g [GROUP]
  -h [HOST]
  -q [QUEUE]
  -P [PROJECT]
  -A [ACCOUNT]
  -D [DEPARTMENT]
  -pe [NAME]
  -slots [COUNT]

)";

// Grid Engine's codes and words.
std::string_view failure_of(const Outcome& outcome) {
  switch (outcome.ending()) {
    case EXITED:
      return outcome.exit_status() == exit_to_rerun  ? "25  : rescheduling"
             : outcome.exit_status() == exit_to_park ? "30  : application error returned"
                                                     : "0";
    case REQUEUED:
    case EVICTED:
      return "25  : rescheduling";
    case OVER_TIME:
    case OVER_MEMORY:
    case OVER_DISK:
      return "37  : qmaster enforced h_rt, h_cpu, or h_vmem limit";
    case NO_FILE:
      return "26  : opening input/output file";
    case PROLOG_FAILED:
      return "8   : in prolog";
    case NO_SHELL:
      return "27  : searching requested shell";
    case NO_DIRECTORY:
      return "28  : changing into working directory";
    default:
      return outcome.started_us() != 0 || outcome.ending() == DELETED ? "100 : assumedly after job"
                                                                      : "1   : assumedly before job";
  }
}

// Tools read the number, so a task with no status of its own gets one that means failure.
std::string exit_status_of(const Outcome& outcome) {
  if (!outcome.has_exit_status())
    return formatted("{:<20} ({})", 255, outcome.started_us() == 0 ? "never started" : "unknown");
  if (outcome.signal() == 0) return std::to_string(outcome.exit_status());
  return formatted("{:<20} ({})", outcome.exit_status(), strsignal(static_cast<int>(outcome.signal())));
}

std::string seconds_text(std::int64_t microseconds) { return formatted("{:.3f}s", seconds(Duration{microseconds})); }

std::string date_or_dash(std::int64_t microseconds) {
  return microseconds == 0 ? "-/-" : format_local_time(time_of(microseconds), record_time_format);
}

std::string category_of(const Needs& needs) {
  std::vector<std::string> parts;
  if (!needs.queues().empty()) parts.push_back("-q " + join(needs.queues(), ","));
  if (!needs.resources().empty()) parts.push_back("-l " + resource_list(needs.resources()));
  if (!needs.parallel_environment().empty()) {
    parts.push_back(formatted("-pe {} {}", needs.parallel_environment(), slot_range(needs)));
  }
  return join(parts, " ");
}

class Record {
 public:
  void line(std::string_view key, std::string_view value, std::string_view if_empty = "NONE") {
    append(text_, "{:<12} {}\n", key, value.empty() ? std::string(if_empty) : printable(value));
  }
  void line(std::string_view key, std::uint64_t value) { append(text_, "{:<12} {}\n", key, value); }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_{record_rule};
};

void add_usage(Record& record, const Outcome& outcome) {
  constexpr std::uint64_t block_bytes = 512;
  const Usage& usage = outcome.usage();
  record.line("ru_wallclock", formatted("{:.0f}s", seconds(wallclock(outcome))));
  record.line("ru_utime", seconds_text(usage.user_us()));
  record.line("ru_stime", seconds_text(usage.system_us()));
  record.line("ru_maxrss", usage_size(usage.max_resident_bytes()));
  for (const char* unused_by_linux : {"ru_ixrss", "ru_ismrss", "ru_idrss", "ru_isrss"})
    record.line(unused_by_linux, "0.000B");
  record.line("ru_minflt", usage.minor_faults());
  record.line("ru_majflt", usage.major_faults());
  record.line("ru_nswap", "0");
  record.line("ru_inblock", usage.blocks_in());
  record.line("ru_oublock", usage.blocks_out());
  for (const char* unused_by_linux : {"ru_msgsnd", "ru_msgrcv", "ru_nsignals"}) record.line(unused_by_linux, "0");
  record.line("ru_nvcsw", usage.voluntary_switches());
  record.line("ru_nivcsw", usage.involuntary_switches());
  record.line("wallclock", seconds_text(wallclock(outcome).count()));
  record.line("cpu", seconds_text(usage.user_us() + usage.system_us()));
  record.line("mem", usage_size(usage.resident_byte_seconds()) + 's');
  record.line("io", usage_size((usage.blocks_in() + usage.blocks_out()) * block_bytes));
  record.line("iow", "0.000s");
  record.line("maxvmem", usage_size(usage.max_virtual_bytes()));
}

void print_record(const JobRecord& job, const AttemptRecord& attempt) {
  const JobSpec& spec = job.spec();
  const Outcome& outcome = attempt.outcome();
  std::string tasks = spec.has_array() ? std::to_string(attempt.id().task()) : "undefined";
  if (attempt.last_task() != attempt.id().task()) append(tasks, "-{}:{}", attempt.last_task(), spec.array().step());
  Record record;
  record.line("qname", attempt.queue());
  record.line("hostname", attempt.host());
  record.line("group", job.owner().group_name());
  record.line("owner", job.owner().name());
  record.line("project", spec.needs().project());
  record.line("department", "defaultdepartment");
  record.line("jobname", spec.name());
  record.line("jobnumber", job.id());
  record.line("taskid", tasks);
  record.line("account", spec.account(), "sge");
  record.line("priority", std::to_string(spec.priority()));
  record.line("qsub_time", date_or_dash(job.submitted_us()));
  record.line("start_time", date_or_dash(outcome.started_us()));
  record.line("end_time", date_or_dash(outcome.ended_us()));
  record.line("granted_pe", spec.needs().parallel_environment());
  record.line("slots", attempt.slots());
  record.line("failed", failure_of(outcome));
  record.line("deleted_by", outcome.deleted_by());
  record.line("exit_status", exit_status_of(outcome));
  add_usage(record, outcome);
  record.line("arid", "undefined");
  record.line("ar_sub_time", "undefined");
  record.line("category", category_of(spec.needs()));
  record.line("cause", outcome.cause());
  write_out(record.text());
}

// The record, narrowed to the tasks that were asked for; nothing if it has none of them.
std::optional<AttemptRecord> narrowed(const JobRecord& job, AttemptRecord attempt, const JobSelector& selector) {
  if (!selector.has_tasks()) return attempt;
  const ArrayShape shape(job.spec());
  TaskRange asked = selector.tasks();
  asked.set_last(std::min(asked.last(), attempt.last_task()));
  if (asked.first() < attempt.id().task()) {
    asked.set_first(asked.first() +
                    (attempt.id().task() - asked.first() + asked.step() - 1) / asked.step() * asked.step());
  }
  const TaskSet tasks = shape.select(asked);
  if (tasks.empty()) return std::nullopt;
  attempt.mutable_id()->set_task(shape.number_at(tasks.runs().front().first));
  attempt.set_last_task(shape.number_at(tasks.runs().back().last));
  return attempt;
}

}  // namespace

int qacct(Arguments& arguments) {
  std::optional<JobSelector> job;
  std::optional<TaskRange> tasks;
  AccountingFilter filter;
  while (!arguments.empty()) {
    if (arguments.take("-j")) {
      job = parse_selector(arguments.at_operand() ? arguments.value() : "*");
    } else if (arguments.take("-t")) {
      tasks = parse_task_range(arguments.value());
    } else if (!filter.take_option(arguments) && !arguments.take_common()) {
      throw InputError(formatted("{0} is not an option; write qacct -j {0}", printable(arguments.operand())));
    }
  }
  if (arguments.wants_help()) return arguments.print_help("[OPTION...]", qacct_options);
  if (tasks && !job) throw InputError("-t needs -j");
  Connection connection = arguments.connect();
  if (!job) return print_usage_summary(connection, filter, arguments.wants_json());
  if (tasks) *job->mutable_tasks() = *tasks;

  JsonArrayPrinter array;
  bool found = false;
  for_each_attempt(connection, *job, [&](const JobRecord& record, const AttemptRecord& stored) {
    const auto attempt = narrowed(record, stored, *job);
    if (!attempt || !filter.admits(record, *attempt)) return;
    found = true;
    arguments.wants_json() ? array.add(to_json(record, *attempt)) : print_record(record, *attempt);
  });
  if (arguments.wants_json()) array.finish();
  if (!found) complain("error: job {} {} not found\n", job->name().empty() ? "id" : "name", format_selector(*job));
  return found ? 0 : 1;
}

}  // namespace nightjar

#include "cli/client/json.hpp"

#include <array>
#include <boost/nowide/utf/convert.hpp>
#include <cmath>
#include <ctime>

#include "cli/client/json_values.hpp"
#include "core/advice.hpp"
#include "core/outcome.hpp"
#include "core/refusal.hpp"
#include "core/task_set.hpp"

namespace nightjar {
namespace {

json::object share_object(const HostShare& share) {
  const auto place = [](const Core& core) { return json::array{core.socket(), core.number()}; };
  return {{"host", share.host()},
          {"slots", share.slots()},
          {"gpus", texts(share.gpus())},
          {"cores", array_of(share.cores(), place)}};
}

json::object row_object(const TaskRow& row) {
  json::object object{{"id", row.job()},
                      {"name", text(row.name())},
                      {"owner", text(row.owner())},
                      {"priority", row.priority()},
                      {"state", row.state()},
                      {row.host().empty() ? "submitted_at" : "started_at", time_or_null(row.since_us())},
                      {"queue", text_or_null(row.queue())},
                      {"host", text_or_null(row.host())},
                      {"slots", row.slots()},
                      {"tasks", text_or_null(row.tasks())}};
  if (!row.shares().empty()) object["shares"] = array_of(row.shares(), share_object);
  return object;
}

json::object environment_object(const Environment& environment) {
  json::object variables;
  for (const auto* entries : {&environment.exported(), &environment.named()}) {
    for (const std::string_view entry : *entries) {
      const auto name = entry.substr(0, entry.find('='));
      variables[text(name)] = text(entry.substr(std::min(entry.size(), name.size() + 1)));
    }
  }
  return variables;
}

void add_request(json::object& object, const JobRecord& job) {
  const JobSpec& spec = job.spec();
  json::object resources;
  for (const ResourceRequest& request : spec.needs().resources())
    resources[text(request.name())] = text(request.value());
  object.insert({{"name", text(spec.name())},
                 {"owner", text(job.owner().name())},
                 {"group", text(job.owner().group_name())},
                 {"account", text_or_null(spec.account())},
                 {"project", text_or_null(spec.needs().project())},
                 {"priority", spec.priority()},
                 {"submitted_at", time_or_null(job.submitted_us())},
                 {"resources", std::move(resources)},
                 {"parallel_environment", text_or_null(spec.needs().parallel_environment())}});
}

json::object refusal_object(const Refusal& refusal) {
  return {{"rule", lower_case(Refusal::Rule_Name(refusal.rule()))},
          {"subject", text_or_null(refusal.subject())},
          {"wanted", text_or_null(refusal.wanted())},
          {"available", text_or_null(refusal.available())},
          {"host", text_or_null(refusal.host())},
          {"text", text(describe(refusal))},
          {"remedy", text_or_null(remedy(refusal))}};
}

}  // namespace

const char* state_of(const JobSummary& summary) {
  if (summary.ended_us() != 0) return summary.failed() == 0 ? "succeeded" : "failed";
  return summary.in_error() > 0  ? "error"
         : summary.halted()      ? "halted"
         : summary.running() > 0 ? "running"
         : summary.held()        ? "held"
                                 : "waiting";
}

json::object summary_object(const JobSummary& summary) {
  return {{"id", summary.id()},
          {"state", state_of(summary)},
          {"task_count", summary.tasks()},
          {"succeeded", summary.succeeded()},
          {"failed", summary.failed()},
          {"running", summary.running()},
          {"in_error", summary.in_error()},
          {"held", summary.held()},
          {"ended_at", time_or_null(summary.ended_us())},
          {"cause", text_or_null(summary.trouble())}};
}

json::object host_object(const wire::HostStatus& host) {
  return {{"name", host.facts().name()},
          {"connected", host.connected()},
          {"slots", host.facts().slots()},
          {"used_slots", host.used_slots()},
          {"memory_bytes", host.facts().memory_bytes()},
          {"tasks", host.tasks()},
          {"arch", host.facts().arch()},
          {"sockets", host.facts().sockets()},
          {"cores", host.facts().cores()},
          {"processors", host.facts().processors()},
          {"speed", host.facts().speed()},
          {"release", json_text(host.facts().release())},
          {"gpus", texts(host.facts().gpus())},
          {"scratch_bytes", host.facts().scratch_bytes()},
          {"scratch_free_bytes", value_if(host.has_load(), host.load().scratch_free_bytes())},
          {"load", value_if(host.has_load(), host.load().load_average())},
          {"memory_used_bytes", value_if(host.has_load(), host.load().memory_used_bytes())},
          {"attempts", host.attempts()},
          {"slot_hours", host.slot_seconds() / 3600},
          {"groups", texts(host.facts().groups())},
          {"scheduler_addresses", texts(host.facts().scheduler_addresses())},
          {"drained", text_or_null(host.drained())},
          {"maintenance", text_or_null(host.maintenance())},
          {"alarms", texts(host.alarms())},
          {"donor", host.facts().donor()},
          {"offered_slots", value_if(host.has_availability(), host.availability().slots())},
          {"held_back", text_or_null(host.availability().reason())},
          {"fault", text_or_null(host.fault())}};
}

std::string to_json(const JobSpec& spec, const Submitted& submitted) {
  return json::serialize(json::object{{"id", submitted.job()},
                                      {"name", text(spec.name())},
                                      {"tasks", value_if(spec.has_array(), format_task_range(spec.array()))},
                                      {"warnings", texts(submitted.warnings())}});
}

std::string to_json(const TaskRow& row) { return json::serialize(row_object(row)); }

std::string to_json(const JobSummary& summary) { return json::serialize(summary_object(summary)); }

std::string to_json(const JobDetail& detail) {
  const JobSpec& spec = detail.record().spec();
  json::object object = summary_object(detail.summary());
  add_request(object, detail.record());
  const auto error_object = [](const TaskError& error) {
    return json::object{{"task", error.task()}, {"message", text(error.message())}};
  };
  const auto usage_object = [](const LiveUsage& usage) {
    return json::object{{"task", usage.task()},
                        {"cpu_s", usage.cpu_seconds()},
                        {"max_resident_bytes", usage.max_resident_bytes()},
                        {"max_virtual_bytes", usage.max_virtual_bytes()}};
  };
  object.insert({{"array", value_if(spec.has_array(), format_task_range(spec.array()))},
                 {"max_running", value_if(spec.max_running() != 0, spec.max_running())},
                 {"min_slots", std::max(1U, spec.needs().min_slots())},
                 {"max_slots", std::max(1U, spec.needs().max_slots())},
                 {"memory_bytes_per_slot", detail.memory_bytes_per_slot()},
                 {"queues", texts(detail.queues())},
                 {"deadline", time_or_null(spec.deadline_us())},
                 {"expected_start", time_or_null(detail.expected_start_us())},
                 {"start_after", time_or_null(spec.start_after_us())},
                 {"retries", spec.retries()},
                 {"context", texts(spec.context())},
                 {"directory", text_or_null(spec.directory())},
                 {"stdout", text_or_null(spec.stdout_path())},
                 {"stderr", text_or_null(spec.stderr_path())},
                 {"predecessors", json::array(detail.predecessors().begin(), detail.predecessors().end())},
                 {"successors", json::array(detail.successors().begin(), detail.successors().end())},
                 {"rows", array_of(detail.rows(), row_object)},
                 {"usage", array_of(detail.usage(), usage_object)},
                 {"errors", array_of(detail.errors(), error_object)},
                 {"reason", value_if(detail.has_refusal(), refusal_object(detail.refusal()))}});
  object.insert({{"verdict", text(verdict_of(detail))},
                 {"sweep", spec.has_sweep()},
                 {"excluded_hosts", texts(detail.excluded_hosts())},
                 {"silent_hosts", texts(detail.silent_hosts())}});
  if (const PeakUse& peak = detail.peak(); peak.tasks() > 0) {
    object.insert({{"peak", json::object{{"resident_bytes_per_slot", peak.resident_bytes_per_slot()},
                                         {"wallclock_s", seconds(Duration{peak.wallclock_us()})},
                                         {"busy_cores", peak.busy_slots()}}},
                   {"suggestions", array_of(better_request(spec.needs(), peak), text)}});
  }
  if (detail.private_parts()) {
    object.insert({{"command", text(spec.command())},
                   {"arguments", texts(spec.arguments())},
                   {"outputs", texts(spec.outputs())},
                   {"warnings", texts(spec.warnings())}});
  }
  if (detail.private_parts() && spec.has_sweep()) object["seed"] = std::to_string(spec.sweep().seed());
  if (detail.has_environment()) object["environment"] = environment_object(detail.environment());
  return json::serialize(object);
}

std::string to_json(const JobRecord& job, const AttemptRecord& attempt) {
  const Outcome& outcome = attempt.outcome();
  const Usage& usage = outcome.usage();
  json::object object{{"id", job.id()},
                      {"task", value_if(job.spec().has_array(), attempt.id().task())},
                      {"last_task", value_if(job.spec().has_array(), attempt.last_task())},
                      {"attempt", attempt.id().number()},
                      {"decisive", attempt.decisive()},
                      {"host", text_or_null(attempt.host())},
                      {"queue", text_or_null(attempt.queue())},
                      {"slots", attempt.slots()},
                      {"ending", ending_name(outcome.ending())},
                      {"exit_status", value_if(outcome.has_exit_status(), outcome.exit_status())},
                      {"signal", value_if(outcome.signal() != 0, outcome.signal())},
                      {"cause", text(outcome.cause())},
                      {"deleted_by", text_or_null(outcome.deleted_by())},
                      {"started_at", time_or_null(outcome.started_us())},
                      {"ended_at", time_or_null(outcome.ended_us())},
                      {"wallclock_s", seconds(wallclock(outcome))},
                      {"cpu_s", seconds(Duration{usage.user_us() + usage.system_us()})},
                      {"max_resident_bytes", usage.max_resident_bytes()},
                      {"max_virtual_bytes", usage.max_virtual_bytes()}};
  add_request(object, job);
  return json::serialize(object);
}

std::string to_json(const ControlResult& result, const std::string& message) {
  return json::serialize(json::object{{"id", value_if(result.job() != 0, result.job())},
                                      {"tasks", text_or_null(result.tasks())},
                                      {"effect", lower_case(ControlResult::Effect_Name(result.effect()))},
                                      {"message", text(message)}});
}

std::string to_json(const std::string& folder, const PartIds& pids, const std::optional<wire::ClusterStatus>& status,
                    const std::string& trouble) {
  const auto pid = [](const std::optional<int>& id) { return value_if(id.has_value(), id.value_or(0)); };
  json::object object{
      {"dir", text(folder)},
      {"version", NIGHTJAR_VERSION},
      {"healthy", trouble.empty()},
      {"trouble", text_or_null(trouble)},
      {"pids",
       json::object{{"postgres", pid(pids.postgres)}, {"schedd", pid(pids.schedd)}, {"execd", pid(pids.execd)}}},
      {"url", text_or_null(status ? status->url() : "")}};
  if (status) {
    object.insert({{"jobs", status->jobs()},
                   {"host", status->callers_host()},
                   {"leader", status->leader()},
                   {"policy_version", status->policy_version()},
                   {"running_tasks", status->running_tasks()},
                   {"hosts", array_of(status->hosts(), host_object)}});
  }
  if (status && status->has_durability()) {
    const wire::Durability& durability = status->durability();
    object["durability"] = json::object{{"fsync", durability.fsync()},
                                        {"synchronous_commit", durability.synchronous_commit()},
                                        {"unlogged_tables", durability.unlogged_tables()}};
  }
  return json::serialize(object);
}

std::string to_json(const wire::HostStatus& host) { return json::serialize(host_object(host)); }

std::string to_json(const HostEvent& event) {
  return json::serialize(json::object{{"at", time_or_null(event.at_us())},
                                      {"host", event.host()},
                                      {"kind", event.kind()},
                                      {"actor", text_or_null(event.actor())},
                                      {"detail", text_or_null(event.detail())}});
}

std::string to_json(const Maintenance& outage) {
  return json::serialize(json::object{{"id", outage.id()},
                                      {"hosts", text(outage.hosts())},
                                      {"from", time_or_null(outage.from_us())},
                                      {"until", time_or_null(outage.until_us())},
                                      {"reason", text_or_null(outage.reason())},
                                      {"booked_by", text(outage.booked_by())}});
}

std::string to_json(const Application& application) {
  const auto target = [](const ApplicationFile& file) { return text(file.target()); };
  return json::serialize(json::object{{"name", text(application.name())},
                                      {"version", text(application.version())},
                                      {"program", text(application.program())},
                                      {"description", text_or_null(application.description())},
                                      {"link", text_or_null(application.link())},
                                      {"architectures", array_of(application.builds(), target)},
                                      {"licensed_hosts", array_of(application.licences(), target)},
                                      {"host_faults", array_of(application.host_faults(), std::identity())},
                                      {"certified_by", text_or_null(application.certified_by())},
                                      {"added_at", time_or_null(application.added_us())}});
}

std::string to_json(const wire::DonorStatus& donor) {
  const auto task_object = [](const wire::DonorStatus::Task& task) {
    return json::object{{"id", task.id().job()},
                        {"task", task.id().task()},
                        {"name", text(task.name())},
                        {"owner", text(task.owner())},
                        {"project", text_or_null(task.project())},
                        {"application", text_or_null(task.application().name())},
                        {"description", text_or_null(task.application().description())},
                        {"link", text_or_null(task.application().link())},
                        {"state", task.state()},
                        {"since", time_or_null(task.since_us())},
                        {"memory_bytes", task.usage().resident_bytes()},
                        {"disk_bytes", task.usage().disk_bytes()}};
  };
  json::object sensors;
  for (const auto& sensor : donor.sensors()) sensors[sensor.name()] = text(sensor.reading());
  return json::serialize(json::object{
      {"host", donor.host()},
      {"group", text_or_null(donor.terms().group())},
      {"slots", donor.slots()},
      {"offered_slots", donor.availability().slots()},
      {"held_back", text_or_null(donor.availability().reason())},
      {"snoozed_until", time_or_null(donor.snoozed_until_us())},
      {"max_memory_bytes", donor.caps().memory_bytes()},
      {"max_disk_bytes", donor.caps().disk_bytes()},
      {"max_bytes_per_second", value_if(donor.caps().bytes_per_second() > 0, donor.caps().bytes_per_second())},
      {"priority", text(donor.priority())},
      {"sensors", std::move(sensors)},
      {"tasks", array_of(donor.tasks(), task_object)}});
}

std::string iso_time(std::int64_t microseconds) {
  const std::time_t whole = microseconds / 1'000'000;
  std::tm fields{};
  gmtime_r(&whole, &fields);
  return formatted("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:06}Z", fields.tm_year + 1900, fields.tm_mon + 1, fields.tm_mday,
                   fields.tm_hour, fields.tm_min, fields.tm_sec, microseconds % 1'000'000);
}

std::string json_text(std::string_view bytes) { return json::serialize(json::string_view(valid_utf8(bytes))); }

std::vector<std::string> json_texts(const std::set<std::string>& items) {
  std::vector<std::string> elements;
  std::ranges::transform(items, std::back_inserter(elements), json_text);
  return elements;
}

std::string to_json(const AccessToken& token) {
  return json::serialize(json::object{{"id", token.secret_hash()},
                                      {"name", text_or_null(token.label())},
                                      {"user", text(token.user())},
                                      {"read_only", token.read_only()},
                                      {"created_at", time_or_null(token.created_us())},
                                      {"expires_at", time_or_null(token.expires_us())}});
}

std::string to_json(const Notes& notes) { return json::serialize(json::object{{"notes", texts(notes.lines())}}); }

std::string to_json(const PolicyVersion& policy, bool with_text) {
  json::object object{{"version", policy.version()},
                      {"applied_at", time_or_null(policy.applied_us())},
                      {"applied_by", text_or_null(policy.applied_by())},
                      {"origin", text_or_null(policy.origin())},
                      {"restores", value_if(policy.has_restores(), policy.restores())}};
  if (with_text) object["text"] = text(policy.text());
  return json::serialize(object);
}

std::string to_json(const wire::WindowStatus& window) {
  const WindowState& state = window.state();
  return json::serialize(json::object{{"name", state.name()},
                                      {"open", state.open()},
                                      {"since", time_or_null(state.since_us())},
                                      {"next_change", time_or_null(window.next_flip_us())},
                                      {"overridden", state.has_override_open()},
                                      {"override_until", time_or_null(state.override_until_us())}});
}

std::string to_json(const std::vector<JsonField>& fields) {
  json::object object;
  for (const auto& [name, value] : fields) {
    json::value& slot = object[text(name)];
    if (const double* const number = std::get_if<double>(&value)) {
      slot = *number == std::floor(*number) ? json::value(static_cast<std::int64_t>(*number)) : json::value(*number);
    } else if (const auto* const elements = std::get_if<std::vector<std::string>>(&value)) {
      slot = json::parse('[' + join(*elements, ",") + ']');
    } else if (const auto* const raw_json = std::get_if<RawJson>(&value)) {
      slot = json::parse(raw_json->text);
    } else {
      slot = text(std::get<std::string>(value));
    }
  }
  return json::serialize(object);
}

std::vector<JsonField> json_fields(const QueueInstance& instance) {
  return {{"queue", instance.queue()},
          {"host", instance.host()},
          {"used_slots", static_cast<double>(instance.used_slots())},
          {"slots", static_cast<double>(instance.slots())},
          {"states", instance.states()}};
}

std::string valid_utf8(std::string_view bytes) {
  return boost::nowide::utf::convert_string<char>(bytes.data(), bytes.data() + bytes.size());
}

void JsonArrayPrinter::add(const std::string& element) {
  write_(std::exchange(empty_, false) ? "[\n" : ",\n");
  write_(element);
}

void JsonArrayPrinter::finish() const { write_(empty_ ? "[]\n" : "\n]\n"); }

}  // namespace nightjar

// nightjar host and nightjar maintenance.

#include "cli/tool/hosts.hpp"

#include <cctz/time_zone.h>

#include <algorithm>

#include "cli/client/json.hpp"
#include "cli/client/output.hpp"
#include "cli/client/requests.hpp"
#include "cli/tool/policy.hpp"
#include "cli/tool/subcommands.hpp"
#include "core/input_error.hpp"
#include "core/option_words.hpp"
#include "core/resources.hpp"

namespace nightjar {
namespace {

int ask_and_print(const Invocation& invocation, const wire::Request& request) {
  print_notes(Connection(invocation.folder_to_use()).ask(request).notes(), invocation.has("json"));
  return 0;
}

int manage(const Invocation& invocation, ManageHosts::Verb verb) {
  if (invocation.operands().empty()) throw OptionError(OptionError::Kind::usage, "", "name hosts, patterns or groups");
  wire::Request request;
  request.mutable_manage_hosts()->set_verb(verb);
  for (const std::string& operand : invocation.operands()) {
    for (const auto word : split(operand, ',')) request.mutable_manage_hosts()->add_hosts(std::string(trim(word)));
  }
  request.mutable_manage_hosts()->set_reason(invocation.value("reason").value_or(""));
  return ask_and_print(invocation, request);
}

// A date, "today", "yesterday", or the latest such weekday.
Time start_of_day(const std::string& text, Time now) {
  const std::string word = lower_case(text);
  const cctz::time_zone zone = cctz::local_time_zone();
  const cctz::civil_day today(cctz::convert(now, zone));
  constexpr int days_a_week = 7;
  for (int back = 0; back < days_a_week; ++back) {
    const Time start = cctz::convert(today - back, zone);
    if (word == (back == 0   ? "today"
                 : back == 1 ? "yesterday"
                             : "") ||
        (word.size() >= 3 && lower_case(format_local_time(start, "%A")).starts_with(word))) {
      return start;
    }
  }
  if (const auto date = parse_date_time(text, now)) return *date;
  throw InputError(formatted("--day: {} is neither a date such as 2027-03-01 nor a weekday", cited(text)));
}

template <class Items, class Line>
void print_list(const Invocation& invocation, const Items& items, std::string_view heading, Line line) {
  JsonArrayPrinter array;
  if (!invocation.has("json") && !items.empty()) write_out(heading);
  for (const auto& item : items) invocation.has("json") ? array.add(to_json(item)) : print("{}\n", trim(line(item)));
  if (invocation.has("json")) array.finish();
}

}  // namespace

Time parse_moment(std::string_view option, const std::string& text, Time now) {
  if (lower_case(text) == "now") return now;
  for (const char* pattern : {"%Y-%m-%dT%H:%M:%E*S%Ez", "%Y-%m-%d %H:%M:%E*S%Ez", "%Y-%m-%dT%H:%M%Ez", "@%s"}) {
    if (Time exact; cctz::parse(pattern, text, cctz::utc_time_zone(), &exact)) return exact;
  }
  if (const auto local = parse_date_time(text, now)) return *local;
  // 18:30 could be either a time of day or a span.
  const bool is_relative = text.starts_with('+');
  const auto span =
      is_relative || !text.contains(':') ? parse_duration(text.substr(is_relative ? 1 : 0)) : std::nullopt;
  if (span && *span >= Duration{} && *span < std::chrono::years(100)) return now + *span;
  throw InputError(
      formatted("{}: {} is neither a time such as 2027-03-01T18:30 nor a span such as 2h", option, cited(text)));
}

std::string condition_of(const wire::HostStatus& host) {
  std::vector<std::string> parts;
  if (!host.connected()) parts.emplace_back("not connected");
  if (!host.availability().reason().empty()) parts.push_back(host.availability().reason());
  if (!host.fault().empty()) parts.push_back("set aside: " + host.fault());
  if (!host.drained().empty()) parts.push_back(host.drained());
  if (!host.maintenance().empty()) parts.push_back(host.maintenance());
  for (const std::string& alarm : host.alarms()) parts.push_back("closed to " + alarm);
  return printable(join(parts, "; "));
}

int run_host_list(const Invocation& invocation) {
  Connection connection(invocation.folder_to_use());
  const wire::ClusterStatus status = cluster_status(connection);
  std::vector<wire::HostStatus> hosts;
  std::ranges::copy_if(status.hosts(), std::back_inserter(hosts), [&](const wire::HostStatus& host) {
    return invocation.operands().empty() || std::ranges::any_of(invocation.operands(), [&](const std::string& word) {
             return matches_expression(word, host.facts().name()) ||
                    std::ranges::contains(host.facts().groups(), word.substr(word.starts_with('@') ? 1 : 0));
           });
  });
  print_list(invocation, hosts, "host             role       slots     memory    gpus  speed  load   state\n",
             [&](const wire::HostStatus& host) {
               const HostFacts& facts = host.facts();
               const char* const role = facts.name() == status.leader() ? "leader"
                                        : host.runs_scheduler()         ? "standby"
                                        : facts.donor()                 ? "donor"
                                        : facts.slots() == 0            ? "login"
                                                                        : "member";
               const std::string condition = condition_of(host);
               return formatted("{:<16} {:<10} {:<9} {:<9} {:<5} {:<6g} {:<6} {}", facts.name(), role,
                                formatted("{}/{}", host.used_slots(), facts.slots()),
                                format_bytes(static_cast<Bytes>(facts.memory_bytes())), facts.gpus_size(),
                                facts.speed(), host.has_load() ? formatted("{:.2f}", host.load().load_average()) : "-",
                                condition.empty() ? "ready" : condition);
             });
  return 0;
}

int run_host_drain(const Invocation& invocation) { return manage(invocation, ManageHosts::DRAIN); }

int run_host_resume(const Invocation& invocation) { return manage(invocation, ManageHosts::RESUME); }

int run_host_remove(const Invocation& invocation) { return manage(invocation, ManageHosts::REMOVE); }

int run_host_history(const Invocation& invocation) {
  wire::Request request;
  wire::HostHistory& query = *request.mutable_host_history();
  query.set_hosts(invocation.operands().empty() ? "*" : invocation.only_operand("host, pattern or group"));
  if (const auto day = invocation.value("day")) {
    const Time start = start_of_day(*day, wall_clock());
    query.set_from_us(micros(start));
    query.set_until_us(micros(start + std::chrono::days(1)));
  }
  const wire::Reply reply = Connection(invocation.folder_to_use()).ask(request);
  print_list(invocation, reply.host_events().events(), "", [](const HostEvent& event) {
    return printable(formatted("{}  {:<16} {}{}{}", format_local_time(time_of(event.at_us())), event.host(),
                               event.kind().substr(event.kind().starts_with("host ") ? 5 : 0),
                               event.actor().empty() ? "" : " by " + event.actor(),
                               event.detail().empty() ? "" : ": " + event.detail()));
  });
  return 0;
}

int run_maintenance_add(const Invocation& invocation) {
  if (!invocation.has("from") || invocation.has("until") == invocation.has("for"))
    throw OptionError(OptionError::Kind::usage, "", "give --from, and either --until or --for");
  wire::Request request;
  Maintenance& outage = *request.mutable_book_maintenance();
  outage.set_hosts(invocation.only_operand("group or pattern"));
  const Time now = wall_clock();
  const Time from = parse_moment("--from", *invocation.value("from"), now);
  outage.set_from_us(micros(from));
  outage.set_until_us(micros(invocation.has("for") ? parse_moment("--for", '+' + *invocation.value("for"), from)
                                                   : parse_moment("--until", *invocation.value("until"), now)));
  outage.set_reason(invocation.value("reason").value_or(""));
  return ask_and_print(invocation, request);
}

int run_maintenance_list(const Invocation& invocation) {
  Connection connection(invocation.folder_to_use());
  print_list(
      invocation, cluster_status(connection).maintenance(),
      "id   hosts            from                 until                by           reason\n",
      [](const Maintenance& outage) {
        return printable(formatted("{:<4} {:<16} {}  {}  {:<12} {}", outage.id(), outage.hosts(),
                                   format_local_time(time_of(outage.from_us())),
                                   format_local_time(time_of(outage.until_us())), outage.booked_by(), outage.reason()));
      });
  return 0;
}

int run_maintenance_remove(const Invocation& invocation) {
  const auto id = parse_number<std::uint32_t>(invocation.only_operand("id"));
  if (!id) throw InputError(cited(invocation.operands()[0]) + " is not an id; see `nightjar maintenance list`");
  wire::Request request;
  request.set_cancel_maintenance(*id);
  return ask_and_print(invocation, request);
}

}  // namespace nightjar

// The policy: its versions, its week, and what a draft would do. Nothing here applies one.

#include "cli/campaign/replay.hpp"
#include "cli/client/watching.hpp"
#include "core/limits.hpp"
#include "policies/policy_file.hpp"
#include "web/call.hpp"
#include "wire/spawn.hpp"

namespace nightjar {
namespace {

PolicyVersion version_of(Call& call, const std::string& parameter = {}) {
  wire::Request request;
  request.mutable_show_policy();
  if (call.text(parameter))
    request.mutable_show_policy()->set_version(static_cast<std::uint32_t>(call.number(parameter, 0, 0, INT32_MAX)));
  return call.connection.ask(request).policies().versions(0);
}

std::string difference(const std::string& before, const std::string& after) {
  const Fd old_file = file_in_memory(before);
  const Fd new_file = file_in_memory(after);
  return output_of(
      {.program = "/usr/bin/diff",
       .arguments = {"--text", "--unified", "--strip-trailing-cr", "--label=before", "--label=after",
                     formatted("/proc/self/fd/{}", old_file.get()), formatted("/proc/self/fd/{}", new_file.get())},
       .kept_descriptors = {old_file.get(), new_file.get()}});
}

void show_policy(Call& call) { call.answer(to_json(version_of(call, "version"), true)); }

void list_versions(Call& call) {
  wire::Request request;
  request.mutable_show_policy()->set_history(true);
  const std::int64_t before = call.number("cursor", INT32_MAX, 0, INT32_MAX);
  const std::uint32_t limit = call.limit();
  json::array versions;
  for (const wire::Reply reply = call.connection.ask(request);
       const PolicyVersion& version : reply.policies().versions()) {
    if (version.version() < before && versions.size() < limit) versions.push_back(json::parse(to_json(version, false)));
  }
  const std::string last = versions.empty() ? "1" : json::serialize(versions.back().at("version"));
  call.answer_with({{"versions", std::move(versions)}, {"next", value_if(last != "1", last)}});
}

void compare_versions(Call& call) {
  call.answer_with(
      json::object{{"diff", text(difference(version_of(call, "from").text(), version_of(call, "to").text()))}});
}

// Each opening lies within one day, and is in minutes on the policy's wall clock.
json::object week_of(const Policy& policy, std::int64_t weeks_ahead) {
  constexpr int days = 7;
  const cctz::civil_minute now(cctz::convert(wall_clock(), policy.zone));
  const cctz::civil_day monday =
      cctz::prev_weekday(cctz::civil_day(now) + 1, cctz::weekday::monday) + days * weeks_ahead;
  const auto openings = [&](const Window& window) {
    json::array found;
    for (int day = 0; day < days; ++day) {
      const auto minute = [&](Time time) {
        return cctz::civil_minute(cctz::convert(time, policy.zone)) - cctz::civil_minute(monday + day);
      };
      const Time end = cctz::convert(monday + day + 1, policy.zone);
      for (Time at = cctz::convert(monday + day, policy.zone); at < end;) {
        const Time from = std::exchange(at, std::min(end, window.next_change(at)));
        if (window.is_open(from))
          found.push_back(json::object{{"day", day}, {"from_minute", minute(from)}, {"to_minute", minute(at)}});
      }
    }
    json::array queues;
    for (const Queue& queue : policy.queues) {
      if (queue.window && &policy.windows[*queue.window] == &window) queues.emplace_back(queue.name);
    }
    return json::object{{"name", window.name}, {"queues", std::move(queues)}, {"openings", std::move(found)}};
  };
  return {{"monday", formatted("{}-{:02}-{:02}", monday.year(), monday.month(), monday.day())},
          {"timezone", policy.zone.lookup(wall_clock()).abbr},
          {"now_minute", now - cctz::civil_minute(monday)},
          {"windows", array_of(policy.windows, openings)}};
}

void show_week(Call& call) {
  call.answer_with(
      week_of(parse_policy(version_of(call).text(), "the policy", call.plugins), call.number("week", 0, -520, 520)));
}

// The newest jobs that have finished, up to a size that takes a second or so.
Workload recent_work(Call& call) {
  constexpr std::size_t most_tasks = 20'000;
  wire::Search search;
  search.set_state(wire::Search::FINISHED);
  search.set_limit(limits::page_rows);
  Time since = wall_clock();
  std::size_t tasks = 0;
  for (int pages = 0; pages < 5 && tasks < most_tasks && (pages == 0 || search.before_job() != 0); ++pages) {
    const wire::JobLines page = find_jobs(call.connection, search);
    for (const wire::JobLine& job : page.jobs()) {
      const bool is_first = tasks == 0;
      if ((tasks += job.summary().tasks()) <= most_tasks || is_first) since = time_of(job.submitted_us());
    }
    search.set_before_job(page.continue_before());
  }
  return read_history(call.connection, since, most_tasks);
}

json::value simulation(Call& call, Policy present, Policy draft) {
  const Workload workload = recent_work(call);
  if (workload.jobs.empty()) return nullptr;
  const auto figures = [&](Policy& policy) {
    json::object object;
    for (const Figure& figure : figures_of(simulate(workload, std::move(policy)))) object[figure.key] = figure.value;
    return object;
  };
  return {{"since", iso_time(micros(workload.jobs.front().submitted))},
          {"present", figures(present)},
          {"draft", figures(draft)}};
}

void check_draft(Call& call) {
  if (!call.self.operates())
    throw InputError(Fault::forbidden,
                     "only an operator or administrator may try a draft here; use `nightjar simulate`");
  const auto draft = text_field(call.body({"text"}), "text");
  if (!draft) throw InputError("give the draft as `text`");
  const auto turn = call.places.take("trials of drafts", 1);
  const std::string present = version_of(call).text();
  Policy policy;
  try {
    policy = parse_policy(*draft, "draft", call.plugins);
  } catch (const InputError& error) {
    return call.answer_with({{"valid", false}, {"error", text(error.what())}});
  }
  json::object answer{{"valid", true}, {"diff", text(difference(present, *draft))}, {"week", week_of(policy, 0)}};
  answer["simulation"] = simulation(call, parse_policy(present, "the policy", call.plugins), std::move(policy));
  call.answer_with(answer);
}

}  // namespace

std::vector<Route> policy_routes() {
  return {{"GET", "/api/v1/policy", {"version"}, show_policy},
          {"GET", "/api/v1/policy/versions", {"cursor", "limit"}, list_versions},
          {"GET", "/api/v1/policy/diff", {"from", "to"}, compare_versions},
          {"GET", "/api/v1/policy/week", {"week"}, show_week},
          {"POST", "/api/v1/policy/check", {}, check_draft, Connection::usual_patience}};
}

}  // namespace nightjar

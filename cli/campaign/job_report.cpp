// Where a job's time went, and what would make it go better.

#include <cmath>

#include "cli/campaign/report.hpp"
#include "cli/campaign/text_table.hpp"
#include "cli/client/json.hpp"
#include "cli/client/output.hpp"
#include "cli/client/requests.hpp"
#include "core/advice.hpp"
#include "core/input_error.hpp"
#include "core/limits.hpp"
#include "core/outcome.hpp"

namespace nightjar {
namespace {

using namespace std::chrono_literals;

struct Totals {
  Duration cpu{};
  Duration useful_cpu{};
  Duration useful_run{};
  Duration run{};
  Duration longest{};
  Duration transfer{};
  Duration evicted{};
  double slot_seconds = 0;
  std::uint64_t successes = 0;
  std::uint64_t evictions = 0;
  Time first_start = never;
  Time last_end;
  std::map<std::string, std::map<std::string, std::uint64_t>> failures;  // By cause, and then by host.

  void add(const AttemptTally& tally) {
    const Duration ran{tally.ran_us()};
    cpu += Duration{tally.cpu_us()};
    run += ran;
    transfer += Duration{tally.transfer_us()};
    slot_seconds += tally.slot_seconds() + seconds(Duration{tally.transfer_us()});
    if (tally.first_start_us() != 0) {
      first_start = std::min(first_start, time_of(tally.first_start_us()));
      last_end = std::max(last_end, time_of(tally.last_end_us()));
    }
    const bool is_eviction = std::ranges::contains(nightjar::evictions, tally.ending());
    const bool succeeded = tally.ending() == EXITED && tally.has_exit_status() && tally.exit_status() == 0;
    if (is_eviction) evicted += ran, evictions += tally.attempts();
    if (!succeeded && (!is_eviction || tally.decisive())) failures[cause_of(tally)][tally.host()] += tally.attempts();
    if (!succeeded || !tally.decisive()) return;
    useful_cpu += Duration{tally.cpu_us()};
    useful_run += ran;
    successes += tally.attempts();
    longest = std::max(longest, Duration{tally.longest_us()});
  }

  // The words of a limit's cause differ from task to task.
  static std::string cause_of(const AttemptTally& tally) {
    if (tally.ending() == OVER_TIME) return "killed at the limit on time";
    return tally.ending() == OVER_MEMORY ? "killed at the limit on memory" : tally.cause();
  }

  [[nodiscard]] Duration elapsed() const { return first_start == never ? Duration{} : last_end - first_start; }
  [[nodiscard]] Duration mean() const {
    return useful_run / static_cast<std::int64_t>(std::max<std::uint64_t>(1, successes));
  }
  [[nodiscard]] double speed_up() const { return elapsed() > 0s ? seconds(useful_run) / seconds(elapsed()) : 0; }
  [[nodiscard]] double efficiency() const { return slot_seconds > 0 ? seconds(useful_cpu) / slot_seconds : 0; }
};

std::vector<std::string> advice_for(const JobDetail& job, const Totals& totals) {
  constexpr std::uint64_t many = 20;
  const JobSpec& spec = job.record().spec();
  std::vector<std::string> advice;
  const Duration booking = totals.mean() * std::max(1U, spec.needs().chunk());
  const bool waits_for_files = totals.transfer * 10 > totals.run;
  if (totals.successes >= many && (booking < 1s || waits_for_files)) {
    const auto chunk = std::min<std::int64_t>({limits::chunk, 10s / std::max<Duration>(totals.mean(), 1ms) + 2,
                                               static_cast<std::int64_t>(totals.successes / 10)});
    advice.push_back(formatted("Tasks are too short, at {} each{}. {}", formatted("{:.3g}s", seconds(totals.mean())),
                               waits_for_files ? " beside the time that their files take" : "",
                               spec.has_sweep() && chunk > spec.needs().chunk() ? formatted("Try --chunk {}.", chunk)
                                                                                : "Give each more to do."));
  }
  if (totals.evicted * 10 > totals.run) {
    advice.push_back(
        formatted("Tasks are too long for where they run: {:.0f}% of their time was cut short. Split them, or use "
                  "--checkpoint-every.",
                  100 * seconds(totals.evicted) / seconds(totals.run)));
  }
  if (totals.successes >= 4 && totals.longest > 1min && totals.longest > 3 * totals.mean() &&
      2 * totals.longest > totals.elapsed()) {
    advice.push_back(formatted("One task is too long, at {} of the job's {}. Split the long ones, or start them first.",
                               format_duration(totals.longest), format_duration(totals.elapsed())));
  }
  for (const std::string& option : better_request(spec.needs(), job.peak()))
    advice.push_back(formatted("Try {}.", option));
  return advice;
}

std::string as_json(const JobDetail& job, const Totals& totals, Duration wait) {
  std::vector<std::string> failures;
  for (const auto& [cause, hosts] : totals.failures) {
    for (const auto& [host, attempts] : hosts)
      failures.push_back(to_json({{"cause", cause},
                                  {"host", RawJson{host.empty() ? "null" : json_text(host)}},
                                  {"attempts", static_cast<double>(attempts)}}));
  }
  std::vector<std::string> advice;
  std::ranges::transform(advice_for(job, totals), std::back_inserter(advice), json_text);
  const auto count = [](std::uint64_t value) { return static_cast<double>(value); };
  const JobSummary& summary = job.summary();
  return formatted("{}\n", to_json({{"id", count(summary.id())},
                                    {"name", job.record().spec().name()},
                                    {"tasks", count(summary.tasks())},
                                    {"succeeded", count(summary.succeeded())},
                                    {"failed", count(summary.failed())},
                                    {"wait_s", seconds(wait)},
                                    {"elapsed_s", seconds(totals.elapsed())},
                                    {"run_s", seconds(totals.run)},
                                    {"mean_run_s", seconds(totals.mean())},
                                    {"longest_run_s", seconds(totals.longest)},
                                    {"cpu_s", seconds(totals.cpu)},
                                    {"speed_up", totals.speed_up()},
                                    {"efficiency", totals.efficiency()},
                                    {"transfer_s", seconds(totals.transfer)},
                                    {"evicted_s", seconds(totals.evicted)},
                                    {"evictions", count(totals.evictions)},
                                    {"failures", failures},
                                    {"advice", advice}}));
}

std::string failure_table(const Totals& totals) {
  constexpr std::size_t most_hosts = 5;
  if (totals.failures.empty()) return "";
  std::vector<TextRow> rows{{"Failed attempts", "Hosts", "Count"}};
  for (const auto& [cause, hosts] : totals.failures) {
    std::vector<std::pair<std::string, std::uint64_t>> worst(hosts.begin(), hosts.end());
    std::ranges::stable_sort(worst, std::greater(), &std::pair<std::string, std::uint64_t>::second);
    std::uint64_t total = 0;
    std::vector<std::string> places;
    for (const auto& [host, attempts] : worst) {
      total += attempts;
      if (!host.empty() && places.size() < most_hosts) places.push_back(formatted("{} ({})", host, attempts));
    }
    if (worst.size() > most_hosts) places.push_back(formatted("and {} more", worst.size() - most_hosts));
    rows.push_back({cause, join(places, ", "), std::to_string(total)});
  }
  return '\n' + in_columns(rows, 2);
}

}  // namespace

std::string report_on_job(Connection& connection, const JobSelector& selector, bool json) {
  if (selector.has_tasks()) throw InputError("a report is of a whole job, so name no tasks");
  const JobDetail job = describe_job(connection, selector, true);
  const JobSummary& summary = job.summary();
  wire::Request request;
  request.mutable_report()->set_job(summary.id());
  const wire::Reply reply = connection.ask(request);
  if (reply.report().tallies().empty() && summary.ended_us() != 0)
    throw InputError(formatted(
        "the tasks of job {} are past the policy's `history`; only a period's report still counts them", summary.id()));
  Totals totals;
  for (const AttemptTally& tally : reply.report().tallies()) totals.add(tally);
  const Duration wait = totals.first_start == never
                            ? Duration{}
                            : std::max(Duration{}, totals.first_start - time_of(job.record().submitted_us()));
  if (json) return as_json(job, totals, wait);

  const std::uint32_t unfinished = summary.tasks() - summary.succeeded() - summary.failed();
  std::string text =
      formatted("Job {} ({}): {}, {} succeeded, {} failed{}\n\n", summary.id(), printable(job.record().spec().name()),
                counted(summary.tasks(), "task"), summary.succeeded(), summary.failed(),
                unfinished > 0 ? formatted(", {} yet to finish and not counted", unfinished) : "");
  text +=
      in_columns({{"Elapsed time", format_duration(totals.elapsed()),
                   "from first start to last end, after a wait of " + format_duration(wait)},
                  {"Run time", format_duration(totals.run),
                   formatted("{} for each success, and {} at most", format_duration(totals.mean()),
                             format_duration(totals.longest))},
                  {"CPU time", format_duration(totals.cpu)},
                  {"Speed-up", formatted("{:.1f}", totals.speed_up()), "over running the successes one after another"},
                  {"Efficiency", formatted("{:.0f}%", 100 * totals.efficiency()),
                   "the successes' CPU time, of all the time that slots were held"},
                  {"Transfer time", format_duration(totals.transfer)},
                  {"Lost to eviction", format_duration(totals.evicted), "in " + counted(totals.evictions, "attempt")}},
                 3);
  text += failure_table(totals);
  const auto advice = advice_for(job, totals);
  if (!advice.empty()) append(text, "\n{}\n", join(advice, "\n"));
  return text;
}

}  // namespace nightjar

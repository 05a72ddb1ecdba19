#include "cli/q/usage_summary.hpp"

#include <algorithm>
#include <array>

#include "cli/client/json.hpp"
#include "cli/client/output.hpp"
#include "cli/client/requests.hpp"
#include "core/input_error.hpp"
#include "core/outcome.hpp"
#include "core/resources.hpp"
#include "core/selector.hpp"

namespace nightjar {
namespace {

using Job = const JobRecord&;
using Run = const AttemptRecord&;

std::string or_else(const std::string& value, const char* otherwise) { return value.empty() ? otherwise : value; }

struct Column {
  std::string_view option;
  std::string_view heading;
  std::string (*value)(Job, Run);
};

constexpr auto all_columns = std::to_array<Column>({
    {"-h", "HOST", [](Job, Run run) { return run.host(); }},
    {"-q", "CLUSTER QUEUE", [](Job, Run run) { return run.queue(); }},
    {"-g", "GROUP", [](Job job, Run) { return job.owner().group_name(); }},
    {"-o", "OWNER", [](Job job, Run) { return job.owner().name(); }},
    {"-P", "PROJECT", [](Job job, Run) { return or_else(job.spec().needs().project(), "NONE"); }},
    {"-D", "DEPARTMENT", [](Job, Run) { return std::string("defaultdepartment"); }},
    {"-A", "ACCOUNT", [](Job job, Run) { return or_else(job.spec().account(), "sge"); }},
    {"-pe", "PE", [](Job job, Run) { return or_else(job.spec().needs().parallel_environment(), "NONE"); }},
    {"-slots", "SLOTS", [](Job, Run run) { return std::to_string(run.slots()); }},
});

constexpr std::array figure_names{"WALLCLOCK", "UTIME", "STIME", "CPU", "MEMORY", "IO", "IOW"};
using Figures = std::array<double, figure_names.size()>;

Figures figures_of(const Outcome& outcome) {
  constexpr double gibibyte = 1 << 30;
  const Usage& usage = outcome.usage();
  const double user = seconds(Duration{usage.user_us()});
  const double system = seconds(Duration{usage.system_us()});
  return {seconds(wallclock(outcome)),
          user,
          system,
          user + system,
          usage.resident_byte_seconds() / gibibyte,
          static_cast<double>(usage.blocks_in() + usage.blocks_out()) * 512 / gibibyte,
          0};
}

Time time_option(Arguments& arguments) {
  const std::string text = arguments.value();
  if (const auto time = parse_date_time(text, wall_clock())) return *time;
  throw InputError(cited(text) + " is not a time such as 202703011830 or 2027-03-01");
}

using Sums = std::map<std::vector<std::string>, Figures>;

void print_table(const AccountingFilter& filter, const Sums& sums) {
  std::vector<std::string> headings;
  for (const auto& [index, pattern] : filter.columns) headings.emplace_back(all_columns.at(index).heading);
  const auto keys_text = [&](const std::vector<std::string>& keys) {
    std::string text;
    for (std::size_t at = 0; at < keys.size(); ++at) {
      std::size_t width = headings[at].size();
      for (const auto& [others, figures] : sums) width = std::max(width, others[at].size());
      append(text, "{:<{}} ", printable(keys[at]), width);
    }
    return text;
  };
  const auto& n = figure_names;
  const std::string header = formatted("{}{:>13} {:>13} {:>13} {:>13} {:>18} {:>18} {:>18}", keys_text(headings), n[0],
                                       n[1], n[2], n[3], n[4], n[5], n[6]);
  print("{}{}\n{}\n", headings.empty() ? "Total System Usage\n" : "", header, std::string(header.size(), '='));
  for (const auto& [keys, f] : sums) {
    print("{}{:13.0f} {:13.3f} {:13.3f} {:13.3f} {:18.3f} {:18.3f} {:18.3f}\n", keys_text(keys), f[0], f[1], f[2], f[3],
          f[4], f[5], f[6]);
  }
}

}  // namespace

bool AccountingFilter::take_option(Arguments& arguments) {
  for (std::size_t index = 0; index < all_columns.size(); ++index) {
    const std::string_view option = all_columns.at(index).option;
    if (!arguments.take(option) && !(option == "-o" && arguments.take("-u"))) continue;
    columns[index] = arguments.at_operand() ? arguments.value() : "*";
    return true;
  }
  if (arguments.take("-d")) {
    const auto days = parse_number<std::uint16_t>(arguments.value());
    if (!days) throw InputError("-d takes a number of days");
    begin = wall_clock() - std::chrono::days(*days);
  } else if (arguments.take("-b")) {
    begin = time_option(arguments);
  } else if (arguments.take("-e")) {
    end = time_option(arguments);
  } else if (arguments.take("-E")) {
    by_end_time = true;
  } else if (!arguments.take_request("-l", requested)) {
    return arguments.take("-m");  // Every record is of a master task.
  }
  return true;
}

bool AccountingFilter::admits(const JobRecord& job, const AttemptRecord& attempt) const {
  const Outcome& outcome = attempt.outcome();
  const Time time = time_of(by_end_time || outcome.started_us() == 0 ? outcome.ended_us() : outcome.started_us());
  const auto has_column = [&](const auto& column) {
    const auto& [option, heading, value] = all_columns.at(column.first);
    const bool names_instance = option == "-q" && column.second.contains('@');
    return matches(column.second, names_instance ? attempt.queue() + '@' + attempt.host() : value(job, attempt));
  };
  const auto was_requested = [&](const ResourceRequest& wanted) {
    return std::ranges::any_of(job.spec().needs().resources(), [&](const ResourceRequest& asked) {
      return asked.name() == wanted.name() && (wanted.value().empty() || matches(wanted.value(), asked.value()) ||
                                               (amount_of(asked) && amount_of(asked) == amount_of(wanted)));
    });
  };
  return time >= begin && time <= end && std::ranges::all_of(columns, has_column) &&
         std::ranges::all_of(requested.resources(), was_requested);
}

int print_usage_summary(Connection& connection, const AccountingFilter& filter, bool json) {
  Sums sums;
  for_each_attempt(connection, parse_selector("*"), [&](Job job, Run attempt) {
    if (attempt.outcome().started_us() == 0 || !filter.admits(job, attempt)) return;
    std::vector<std::string> keys;
    for (const auto& [index, pattern] : filter.columns) keys.push_back(all_columns.at(index).value(job, attempt));
    Figures& sum = sums[keys];
    std::ranges::transform(sum, figures_of(attempt.outcome()), sum.begin(), std::plus());
  });
  if (!json) return print_table(filter, sums), 0;
  JsonArrayPrinter array;
  for (const auto& [keys, figures] : sums) {
    std::vector<JsonField> fields;
    for (const auto& [index, pattern] : filter.columns) {
      fields.emplace_back(lower_case(split_words(all_columns.at(index).heading).back()), keys[fields.size()]);
    }
    for (std::size_t at = 0; at < figures.size(); ++at)
      fields.emplace_back(lower_case(figure_names.at(at)), figures.at(at));
    array.add(to_json(fields));
  }
  array.finish();
  return 0;
}

}  // namespace nightjar

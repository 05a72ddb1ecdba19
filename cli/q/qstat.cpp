#include <algorithm>
#include <map>

#include "cli/client/json.hpp"
#include "cli/client/output.hpp"
#include "cli/client/requests.hpp"
#include "cli/q/commands.hpp"
#include "cli/q/job_description.hpp"
#include "core/input_error.hpp"
#include "core/limits.hpp"
#include "core/selector.hpp"

namespace nightjar {
namespace {

constexpr std::string_view options = R"(  -j JOBS                    all about these jobs: ids, names or patterns
  -u USERS                   these users' jobs instead of your own; '*' for all
)";

constexpr std::string_view header =
    "job-ID  prior   name       user         state submit/start at     queue                          slots "
    "ja-task-ID ";

// Cut or padded to `width` characters. Tools split rows at white space, so a cell has none inside.
void append_cell(std::string& line, std::string_view text, std::size_t width) {
  std::size_t characters = 0;
  for (const char byte : text) {
    const bool continues_character = (byte & 0xc0) == 0x80;
    if (!continues_character && characters++ == width) break;
    line += static_cast<unsigned char>(byte) <= ' ' ? '_' : byte;
  }
  line.append(width - std::min(width, characters) + 1, ' ');
}

class Table {
 public:
  void add(const TaskRow& row) {
    Section& section = row.host().empty() ? waiting_[-row.priority()] : running_;
    if (section.priority != row.priority()) {
      section.priority = row.priority();
      section.share = formatted("{:.5f}", (row.priority() + limits::max_priority) / (2.0 * limits::max_priority));
    }
    if (const auto second = row.since_us() / 1'000'000; second != second_) {
      second_ = second;
      time_ = format_local_time(time_of(row.since_us()), "%m/%d/%Y %H:%M:%S ");
    }
    std::string& lines = section.lines;
    append(lines, "{:7} {} ", row.job(), section.share);
    append_cell(lines, row.name(), 10);
    append_cell(lines, row.owner(), 12);
    append_cell(lines, row.state(), 5);
    lines += time_;
    append_cell(lines, row.host().empty() ? "" : row.queue() + '@' + row.host(), 30);
    append(lines, "{:5} {}\n", row.slots(), row.tasks().empty() ? std::string_view("       ") : row.tasks());
  }

  void print_all() const {
    if (running_.lines.empty() && waiting_.empty()) return;
    print("{}\n{}\n", header, std::string(header.size() - 1, '-'));
    write_out(running_.lines);
    for (const auto& [order, section] : waiting_) write_out(section.lines);
  }

 private:
  // Neighbouring rows mostly share their priority and time, and formatting those is the dear part.
  struct Section {
    std::string lines;
    std::optional<int> priority;
    std::string share;
  };

  Section running_;
  std::map<int, Section> waiting_;
  std::int64_t second_ = -1;
  std::string time_;
};

int list(Connection& connection, const List& query, bool json) {
  Table table;
  JsonArrayPrinter array;
  for_each_listing(connection, query, [&](const Listing& page) {
    for (const TaskRow& row : page.rows()) json ? array.add(to_json(row)) : table.add(row);
  });
  json ? array.finish() : table.print_all();
  return 0;
}

int describe(Connection& connection, const std::vector<JobSelector>& jobs, bool json) {
  const auto details = describe_jobs(connection, jobs);
  JsonArrayPrinter array;
  for (const JobDetail& detail : details) json ? array.add(to_json(detail)) : write_out(job_description(detail));
  if (json) array.finish();
  if (!details.empty()) return 0;
  std::vector<std::string> names;
  std::ranges::transform(jobs, std::back_inserter(names), format_selector);
  complain("Following jobs do not exist: \n{}\n", join(names, ", "));
  return 1;
}

}  // namespace

int qstat(Arguments& arguments) {
  List query;
  std::vector<JobSelector> jobs;
  while (!arguments.empty()) {
    if (arguments.take("-u")) {
      add_users(*query.mutable_users(), arguments.value());
    } else if (arguments.take("-j")) {
      do {
        std::ranges::move(parse_selectors(arguments.value()), std::back_inserter(jobs));
      } while (arguments.at_operand());
    } else if (!arguments.take_common()) {
      throw InputError(
          formatted("{0} is not an option; for one job, write qstat -j {0}", printable(arguments.operand())));
    }
  }
  if (arguments.wants_help()) return arguments.print_help("[-u USERS | -j JOBS]", options);
  Connection connection = arguments.connect();
  return jobs.empty() ? list(connection, query, arguments.wants_json())
                      : describe(connection, jobs, arguments.wants_json());
}

}  // namespace nightjar

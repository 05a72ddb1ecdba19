#include <algorithm>
#include <set>

#include "cli/client/json.hpp"
#include "cli/client/output.hpp"
#include "cli/client/requests.hpp"
#include "cli/q/commands.hpp"
#include "cli/q/job_description.hpp"
#include "cli/q/queue_listing.hpp"
#include "cli/q/queue_selection.hpp"
#include "cli/q/xml.hpp"
#include "core/input_error.hpp"
#include "core/selector.hpp"

namespace nightjar {
namespace {

constexpr std::string_view options_text = R"(  -j JOBS                    all about these jobs: ids, names or patterns
  -u USERS                   these users' jobs instead of your own; '*' for all
  -s STATES                  only p(ending), r(unning), s(uspended), h(eld) or z (recently finished) jobs
  -f                         list by queue and host
  -F [RESOURCES]             as -f, with what is left of resources
  -ne                        with -f: leave out empty queues
  -g c|d|t                   a summary of the queues; a line for each task; a line for each slot
  -t                         as -g t, with Grid Engine's further columns
  -r                         with each job's full name and requests
  -ext                       with the project
  -urg                       with the deadline
  -pri                       with the priority as it was given
  -xml                       print XML
)";

// The letters of -s.
class StateFilter {
 public:
  StateFilter() = default;
  explicit StateFilter(std::string_view text) : kinds_() {
    for (std::size_t at = 0; at < text.size(); ++at) {
      const bool names_hold =
          text[at] == 'h' && at + 1 < text.size() && std::string_view("uosdja").contains(text[at + 1]);
      if (names_hold) {
        holds_ += text[++at];
      } else if (text[at] == 'h') {
        holds_ += "udja";
      } else if (std::string_view("prsza").contains(text[at])) {
        kinds_ += text[at] == 'a' ? "prs" : text.substr(at, 1);
      } else {
        throw InputError(formatted("-s: {} is not made of p, r, s, z, a, h, hu, ho, hs, hd, hj and ha", cited(text)));
      }
    }
  }

  [[nodiscard]] bool wants_finished() const { return kinds_.contains('z'); }
  [[nodiscard]] bool wants_unfinished() const { return kinds_ != "z" || !holds_.empty(); }
  [[nodiscard]] bool admits(const TaskRow& row) const {
    const char last = row.state().back();
    const char kind = last == 'z' ? 'z' : row.host().empty() ? 'p' : last == 'r' ? 'r' : 's';
    return kinds_.contains(kind) || row.holds().find_first_of(holds_) != std::string::npos;
  }

 private:
  std::string kinds_ = "prs";
  std::string holds_;
};

struct Options {
  List query;
  std::optional<std::vector<JobSelector>> jobs;
  StateFilter states;
  QueueSelection queues;
  FullListing listing;
  bool full = false;
  bool summary = false;
  bool xml = false;
};

bool take_switch(Arguments& arguments, Options& options) {
  RowLayout& layout = options.listing.layout;
  bool ignored = false;
  for (const auto& [name, flag] :
       std::initializer_list<std::pair<std::string_view, bool*>>{{"-f", &options.full},
                                                                 {"-ne", &options.listing.without_empty},
                                                                 {"-xml", &options.xml},
                                                                 {"-r", &layout.requests},
                                                                 {"-ext", &layout.extended},
                                                                 {"-urg", &layout.urgency},
                                                                 {"-pri", &layout.priorities},
                                                                 {"-t", &layout.task_details},
                                                                 {"-ncb", &ignored}}) {
    if (arguments.take(name)) return *flag = true;
  }
  return false;
}

Options read_options(Arguments& arguments) {
  Options options;
  RowLayout& layout = options.listing.layout;
  while (!arguments.empty()) {
    if (arguments.take("-u")) {
      add_users(*options.query.mutable_users(), arguments.value());
    } else if (arguments.take("-j")) {
      if (!options.jobs) options.jobs.emplace();
      while (arguments.at_operand()) options.jobs->append_range(parse_selectors(arguments.value()));
    } else if (arguments.take("-s")) {
      options.states = StateFilter(arguments.value());
    } else if (arguments.take("-F")) {
      options.listing.resources = arguments.at_operand() ? arguments.value() : "";
      options.full = true;
    } else if (arguments.take("-explain")) {
      std::ignore = arguments.value();
      options.full = true;
    } else if (arguments.take("-g")) {
      for (const char letter : arguments.value()) {
        if (letter != 'c' && letter != 'd' && letter != 't') throw InputError("-g takes c, d or t");
        (letter == 'c' ? options.summary : letter == 'd' ? layout.each_task : layout.each_slot) = true;
      }
    } else if (!take_switch(arguments, options) && !options.queues.take_option(arguments) && !arguments.take_common()) {
      throw InputError(
          formatted("{0} is not an option; for one job, write qstat -j {0}", printable(arguments.operand())));
    }
  }
  layout.each_slot = layout.each_slot || layout.task_details;
  layout.with_queue = !options.full;
  options.query.set_with_requests(layout.needs_requests() || options.queues.is_given());
  return options;
}

JobRows fetch_rows(Connection& connection, Options& options, const ClusterView& view) {
  std::set<std::string> places;
  for (const QueueInstance& instance : view.instances()) places.insert({instance.queue(), name_of(instance)});
  const auto environments = split(options.queues.filter.needs().parallel_environment(), ',');
  const auto is_selected = [&](const TaskRow& row) {
    const auto is_its_environment = [&](auto name) {
      return name.empty() || matches(std::string(name), row.request().needs().parallel_environment());
    };
    return std::ranges::any_of(environments, is_its_environment) &&
           (row.state() == "z" || places.contains(row.queue() + '@' + row.host()) ||
            (row.host().empty() &&
             std::ranges::any_of(row.request().queues(), [&](auto& queue) { return places.contains(queue); })));
  };
  const bool selects_queues = options.queues.is_given();
  const auto keep = [&](const TaskRow& row) {
    return options.states.admits(row) && (!selects_queues || is_selected(row));
  };
  // In this order, so that a job which ends in between is seen twice rather than never.
  JobRows rows;
  const bool host_by_host = options.full || options.listing.layout.each_slot;
  if (options.states.wants_unfinished()) rows.fetch(connection, options.query, host_by_host, keep);
  options.query.set_finished(true);
  if (options.states.wants_finished()) rows.fetch(connection, options.query, host_by_host, keep);
  return rows;
}

void print_rows(const JobRows& jobs, const RowLayout& layout, Format format) {
  if (format == Format::json) {
    JsonArrayPrinter array;
    for (const TaskRow* row : jobs.rows()) {
      TaskRow shown = *row;
      for_each_task_text(*row, layout.each_task, [&](std::string_view tasks) {
        shown.set_tasks(std::string(tasks));
        array.add(to_json(shown));
      });
    }
    array.finish();
  } else if (format == Format::xml) {
    XmlDocument document("job_info");
    const Element running = document.root().add("queue_info");
    const Element pending = document.root().add("job_info");
    for (const TaskRow* row : jobs.rows()) add_job_list(row->host().empty() ? pending : running, *row, layout);
    document.print();
  } else if (!jobs.rows().empty()) {
    RowPrinter printer(layout);
    printer.print_header();
    for (const TaskRow* row : jobs.rows()) printer.print(*row);
  }
}

int describe(Connection& connection, const std::vector<JobSelector>& jobs, Format format) {
  const auto details = describe_jobs(connection, jobs);
  std::vector<std::string> names;
  std::ranges::transform(jobs, std::back_inserter(names), format_selector);
  if (format == Format::xml) {
    XmlDocument document(details.empty() ? "unknown_jobs" : "detailed_job_info");
    if (details.empty()) {
      for (const std::string& name : names) document.root().add("ST_name", name);
    } else {
      const Element list = document.root().add("djob_info");
      for (const JobDetail& detail : details) add_job_detail(list, detail);
    }
    document.print();
    return 0;
  }
  JsonArrayPrinter array;
  for (const JobDetail& detail : details)
    format == Format::json ? array.add(to_json(detail)) : write_out(job_description(detail));
  if (format == Format::json) array.finish();
  if (!details.empty() || (jobs.empty() && format == Format::json)) return 0;
  if (jobs.empty())
    return print("scheduling info:            (qstat -j JOB or nightjar why JOB gives a job's reason)\n"), 0;
  complain("Following jobs do not exist: \n{}\n", join(names, ", "));
  return 1;
}

}  // namespace

int qstat(Arguments& arguments) {
  Options options = read_options(arguments);
  if (arguments.wants_help())
    return arguments.print_help("[OPTION...]", formatted("{}{}", options_text, queue_selection_help));
  const Format format = arguments.wants_json() ? Format::json : options.xml ? Format::xml : Format::text;
  Connection connection = arguments.connect();
  if (options.jobs) return describe(connection, *options.jobs, format);

  const bool needs_queues = options.full || options.summary || options.queues.is_given();
  const ClusterView view = needs_queues ? options.queues.view(connection) : ClusterView();
  if (options.summary) return print_cluster_summary(view, format), 0;
  const JobRows jobs = fetch_rows(connection, options, view);
  options.full ? print_full_listing(view, jobs, options.listing, format)
               : print_rows(jobs, options.listing.layout, format);
  return 0;
}

}  // namespace nightjar

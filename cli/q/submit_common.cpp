#include "cli/q/submit_common.hpp"

#include <unistd.h>

#include "cli/client/json.hpp"
#include "cli/client/output.hpp"
#include "cli/client/requests.hpp"
#include "core/option_words.hpp"
#include "core/refusal.hpp"
#include "core/task_set.hpp"

namespace nightjar {

std::string options_help(Command command) {
  std::string help;
  for (const SubmitOption& option : submit_options()) {
    if (option.help.empty() || (option.only_for_qrsh && command != Command::qrsh) ||
        (option.alters.empty() && command == Command::qalter))
      continue;
    append(help, "  {:<26} {}\n", formatted("{} {}", option.name, option.value_names), option.help);
  }
  return help;
}

void refuse_qrsh_options(const Draft& draft) {
  if (draft.inherit || draft.without_input || draft.terminal == true) {
    throw OptionError(OptionError::Kind::usage, "", "-inherit, -nostdin and -pty y are options of qrsh");
  }
}

void announce(const Draft& draft, const Submitted& submitted) {
  const JobSpec& spec = draft.spec;
  const std::string id =
      formatted("{}{}", submitted.job(), spec.has_array() ? '.' + format_task_range(spec.array()) : "");
  if (draft.json) {
    print("{}\n", to_json(spec, submitted));
  } else if (draft.terse) {
    print("{}\n", id);
  } else {
    print("Your job{} {} (\"{}\") has been submitted\n", spec.has_array() ? "-array" : "", id, spec.name());
  }
  flush_out();
  // Tools parse both streams, so only a person is warned.
  if (submitted.warnings().empty() || isatty(STDERR_FILENO) == 0) return;
  for (const std::string& warning : submitted.warnings()) complain("qsub: warning: {}\n", printable(warning));
}

int report_refusal(std::string_view reason) {
  complain("Unable to run job: {}\nExiting.\n", reason);
  return 1;
}

int report_verification(const JobDetail& detail, bool quietly) {
  if (detail.has_refusal()) return report_refusal(describe(detail.refusal()) + "\nverification: no suitable queues");
  if (!quietly) print("verification: found suitable queue(s)\n");
  return 0;
}

bool was_scheduled(Connection& connection, JobId job, std::string_view otherwise) {
  // Its first pass was committed with it, so there is nothing to wait for.
  if (watch_jobs(connection, {job}, Duration{}).at(0).ended_us() == 0) return true;
  bool scheduled = true;
  for_each_attempt(connection, selector_of(job), [&](const JobRecord&, const AttemptRecord& attempt) {
    if (attempt.outcome().ending() != NOT_SCHEDULED) return;
    complain("{}\n{}\n", otherwise, printable(attempt.outcome().cause()));
    scheduled = false;
  });
  return scheduled;
}

}  // namespace nightjar

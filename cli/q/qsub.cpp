#include <unistd.h>

#include "cli/client/json.hpp"
#include "cli/client/output.hpp"
#include "cli/client/requests.hpp"
#include "cli/client/submitting.hpp"
#include "cli/q/commands.hpp"
#include "cli/q/job_description.hpp"
#include "cli/q/submit_common.hpp"
#include "cli/q/sync.hpp"

namespace nightjar {

int qsub(Arguments& arguments) {
  Fd interrupt;
  const auto prepare = [&](Draft& draft) {
    refuse_qrsh_options(draft);
    if (draft.sync) interrupt = catch_termination();
  };
  try {
    auto [draft, connection, reply] = send_job(arguments.rest(), prepare, interrupt);
    if (draft.help) return arguments.print_help("[OPTION...] [SCRIPT [ARGUMENT...]]", options_help(Command::qsub));
    if (reply.has_descriptions()) {
      const JobDetail& detail = reply.descriptions().jobs(0);
      if (draft.json) print("{}\n", to_json(detail));
      if (!draft.describe_only) return report_verification(detail, draft.json);
      if (!draft.json) write_out(job_description(detail));
      return 0;
    }
    const JobId job{reply.submitted().job()};
    announce(draft, reply.submitted());
    if (draft.spec.immediate()) {
      if (!draft.terse) complain("Waiting for immediate job to be scheduled.\n");
      if (!was_scheduled(connection, job, "Your qsub request could not be scheduled; try again later.")) return 1;
      if (!draft.terse) complain("Your immediate job {} has been successfully scheduled.\n", raw(job));
    }
    return draft.sync ? wait_and_report(connection, reply.submitted(), interrupt, draft.json) : 0;
  } catch (const Refused& error) {
    return report_refusal(error.what());
  }
}

}  // namespace nightjar

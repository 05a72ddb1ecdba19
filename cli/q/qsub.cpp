#include <unistd.h>

#include "cli/client/json.hpp"
#include "cli/client/output.hpp"
#include "cli/client/requests.hpp"
#include "cli/client/submit_common.hpp"
#include "cli/client/submitting.hpp"
#include "cli/client/sync.hpp"
#include "cli/q/commands.hpp"
#include "cli/q/job_description.hpp"

namespace nightjar {

int qsub(Arguments& arguments) {
  Fd interrupt;
  const auto prepare = [&](Draft& draft) {
    refuse_qrsh_options(draft);
    if (draft.sync) interrupt = catch_termination();
  };
  try {
    Sent sent = send_job(arguments.rest(), prepare, interrupt);
    const auto& [draft, connection, reply] = sent;
    if (draft.help) return arguments.print_help("[OPTION...] [SCRIPT [ARGUMENT...]]", options_help(Submitter::qsub));
    if (reply.has_descriptions()) {
      const JobDetail& detail = reply.descriptions().jobs(0);
      if (draft.json) print("{}\n", to_json(detail));
      if (!draft.describe_only) return report_verification(detail, draft.json);
      if (!draft.json) write_out(job_description(detail));
      return 0;
    }
    return follow_submission(sent, interrupt);
  } catch (const Refused& error) {
    return report_refusal(error.what());
  }
}

}  // namespace nightjar

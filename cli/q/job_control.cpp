// qdel, qhold, qrls, and the verbs of qmod for jobs. As in Grid Engine, all that they say about jobs goes to standard
// output, errors too.

#include "cli/q/job_control.hpp"

#include <algorithm>

#include "cli/client/json.hpp"
#include "cli/client/output.hpp"
#include "cli/q/commands.hpp"
#include "core/input_error.hpp"
#include "core/selector.hpp"
#include "core/task_set.hpp"

namespace nightjar {
namespace {

constexpr std::string_view common_options = R"(  JOB                        an id, ID.TASKS, a name or a pattern
  -t FIRST[-LAST[:STEP]]     only these tasks of the job before it
  -u USERS                   these users' jobs; alone, all of them
)";

std::string subject_of(const ControlResult& result) {
  if (result.tasks().empty()) return formatted("job {}", result.job());
  return is_digits(result.tasks()) ? formatted("job-array task {}.{}", result.job(), result.tasks())
                                   : formatted("job-array tasks {} of job {}", result.tasks(), result.job());
}

std::optional<std::string> complaint_of(const ControlResult& result, const Control& request,
                                        const std::string& caller) {
  switch (result.effect()) {
    case ControlResult::NO_SUCH_JOB:
      if (request.verb() >= Control::CLEAR_ERROR) {
        return formatted("invalid queue or job \"{}\"",
                         result.name().empty() ? std::to_string(result.job()) : result.name());
      }
      if (result.name().empty()) return formatted("denied: job \"{}\" does not exist", result.job());
      return formatted("The job {} of user(s) {} does not exist", result.name(),
                       request.users().empty() ? caller : join(request.users(), ","));
    case ControlResult::NO_SUCH_TASK:
      return formatted(R"(job "{}" task "{}" does not exist)", result.job(), result.tasks());
    case ControlResult::NO_JOBS_OF_USER:
      return "There is no job registered for the following users: " + result.name();
    case ControlResult::NOT_PERMITTED:
      return formatted("{} - you do not have the necessary privileges to {} the job \"{}\"", caller,
                       request.verb() == Control::DELETE ? "delete" : "modify", result.job());
    default:
      return std::nullopt;
  }
}

std::string news_of(const ControlResult& result, Control::Verb verb, const std::string& caller) {
  const std::string subject = subject_of(result);
  if (verb == Control::HOLD || verb == Control::RELEASE) return "modified hold of " + subject;
  if (verb == Control::CLEAR_ERROR) {
    return result.effect() == ControlResult::DONE
               ? formatted("{}@{} cleared error state of {}", caller, host_name(), subject)
               : formatted("{} is not in error state", subject);
  }
  if (result.effect() == ControlResult::NOT_RUNNING)
    return formatted("Modify operation can not be applied on {} in pending/hold state", subject);
  if (verb == Control::RERUN) {
    return result.effect() == ControlResult::DONE
               ? formatted("Pushed rescheduling of {} on host {}", subject, result.host())
               : formatted("The {} is not rerunnable; qmod -f -rj reruns any but an interactive job", subject);
  }
  if (verb == Control::SUSPEND || verb == Control::RESUME) {
    const std::string_view state = verb == Control::SUSPEND ? "suspended" : "unsuspended";
    return result.effect() == ControlResult::DONE ? formatted("{} - {} {}", caller, state, subject)
                                                  : formatted("{} - {} is already {}", caller, subject, state);
  }
  switch (result.effect()) {
    case ControlResult::REGISTERED:
      return formatted("{} has registered the {} for deletion", caller, subject);
    case ControlResult::ALREADY_REGISTERED:
      return subject + " is already in deletion";
    case ControlResult::FORCED:
      return formatted("{} forced the deletion of {}", caller, subject);
    default:
      return formatted("{} has deleted {}", caller, subject);
  }
}

void read_targets(Arguments& arguments, Control& request) {
  while (!arguments.empty()) {
    if (arguments.take("-u")) {
      add_users(*request.mutable_users(), arguments.value());
    } else if (arguments.take("-t")) {
      if (request.jobs().empty()) throw InputError("-t must follow the job that it applies to");
      *request.mutable_jobs()->rbegin()->mutable_tasks() = parse_task_range(arguments.value());
    } else if (request.verb() == Control::DELETE && arguments.take("-f")) {
      request.set_force(true);
    } else if (request.verb() != Control::DELETE && arguments.take("-h")) {
      if (arguments.value() != "u") throw InputError("there is one kind of hold: -h u");
    } else if (!arguments.take_common()) {
      for (JobSelector& job : parse_selectors(arguments.operand())) *request.add_jobs() = std::move(job);
    }
  }
}

int control(Arguments& arguments, Control::Verb verb, std::string_view synopsis, std::string_view own_options = {}) {
  Control control;
  control.set_verb(verb);
  read_targets(arguments, control);
  if (arguments.wants_help()) return arguments.print_help(synopsis, formatted("{}{}", common_options, own_options));
  if (control.jobs().empty() && control.users().empty()) throw InputError("name a job, or a user with -u");

  Connection connection = arguments.connect();
  JsonArrayPrinter array;
  const bool succeeded = control_jobs(connection, control, arguments.wants_json() ? &array : nullptr);
  if (arguments.wants_json()) array.finish();
  return succeeded ? 0 : verb == Control::DELETE ? 1 : 3;
}

}  // namespace

bool control_jobs(Connection& connection, const Control& control, JsonArrayPrinter* json) {
  wire::Request request;
  *request.mutable_control() = control;
  const wire::Reply reply = connection.ask(std::move(request));
  const std::string& caller = reply.controlled().caller();
  bool succeeded = true;
  for (const ControlResult& result : reply.controlled().results()) {
    const auto complaint = complaint_of(result, control, caller);
    const std::string message = complaint ? printable(*complaint) : news_of(result, control.verb(), caller);
    json != nullptr ? json->add(to_json(result, message)) : print("{}\n", message);
    succeeded = succeeded && !complaint;
  }
  return succeeded;
}

int qdel(Arguments& arguments) {
  return control(arguments, Control::DELETE, "[-f] [-u USERS] [JOB [-t TASKS]]...",
                 "  -f                         do not wait for a host that is out of reach\n");
}

int qhold(Arguments& arguments) { return control(arguments, Control::HOLD, "[-u USERS] [JOB [-t TASKS]]..."); }

int qrls(Arguments& arguments) { return control(arguments, Control::RELEASE, "[-u USERS] [JOB [-t TASKS]]..."); }

}  // namespace nightjar

// qdel, qhold, qrls and qmod. As in Grid Engine, all that they say about jobs goes to standard output, errors too.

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
      if (request.verb() == Control::CLEAR_ERROR) {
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
    } else if (!arguments.take_common()) {
      for (JobSelector& job : parse_selectors(arguments.operand())) *request.add_jobs() = std::move(job);
    }
  }
}

int control(Arguments& arguments, Control::Verb verb, std::string_view synopsis, std::string_view own_options = {}) {
  wire::Request request;
  Control& control = *request.mutable_control();
  control.set_verb(verb);
  read_targets(arguments, control);
  if (arguments.wants_help()) return arguments.print_help(synopsis, formatted("{}{}", common_options, own_options));
  if (control.jobs().empty() && control.users().empty()) throw InputError("name a job, or a user with -u");

  const wire::Reply reply = arguments.connect().ask(request);
  const std::string& caller = reply.controlled().caller();
  JsonArrayPrinter array;
  bool failed = false;
  for (const ControlResult& result : reply.controlled().results()) {
    const auto complaint = complaint_of(result, control, caller);
    const std::string message = complaint ? printable(*complaint) : news_of(result, verb, caller);
    arguments.wants_json() ? array.add(to_json(result, message)) : print("{}\n", message);
    failed = failed || complaint;
  }
  if (arguments.wants_json()) array.finish();
  return !failed ? 0 : verb == Control::HOLD || verb == Control::RELEASE ? 3 : 1;
}

}  // namespace

int qdel(Arguments& arguments) {
  return control(arguments, Control::DELETE, "[-f] [-u USERS] [JOB [-t TASKS]]...",
                 "  -f                         do not wait for a host that is out of reach\n");
}

int qhold(Arguments& arguments) { return control(arguments, Control::HOLD, "[-u USERS] [JOB [-t TASKS]]..."); }

int qrls(Arguments& arguments) { return control(arguments, Control::RELEASE, "[-u USERS] [JOB [-t TASKS]]..."); }

int qmod(Arguments& arguments) {
  while (arguments.take_common()) {
  }
  if (!arguments.take("-cj") && !arguments.take("-c") && !arguments.wants_help()) {
    throw InputError("say what to do: qmod -cj JOB; see qmod --help");
  }
  return control(arguments, Control::CLEAR_ERROR, "-cj [-u USERS] [JOB [-t TASKS]]...",
                 "  -cj                        clear the error state, so that the tasks are tried again\n");
}

}  // namespace nightjar

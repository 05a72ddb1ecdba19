#include <algorithm>
#include <array>

#include "cli/client/output.hpp"
#include "cli/q/commands.hpp"
#include "cli/q/job_control.hpp"
#include "core/input_error.hpp"
#include "core/selector.hpp"

namespace nightjar {
namespace {

constexpr std::string_view qmod_options = R"(  -sj JOBS                   suspend running tasks; they keep their slots
  -usj JOBS                  let them go on
  -rj JOBS                   requeue running tasks that may be rerun
  -cj JOBS                   clear the error state, so that the tasks are tried again
  -f                         with -rj: even those that may not be rerun
  -d QUEUES                  disable: start nothing more there
  -e QUEUES                  enable
  -sq QUEUES                 suspend all that runs there, and start nothing
  -usq QUEUES                let it go on
  -rq QUEUES                 requeue all there that may be rerun
  -cq QUEUES                 try a host that was set aside again now
  -s, -us, -r, -c            for a job id as -sj and so on, and for anything else as -sq and so on
)";

struct Verb {
  std::string_view option;  // With j or q after it, it is for jobs or for queues alone.
  std::optional<Control::Verb> for_jobs;
  SwitchQueues::Verb for_queues;
  std::string_view state;
};

constexpr auto verbs = std::to_array<Verb>({{"-s", Control::SUSPEND, SwitchQueues::SUSPEND, "suspended"},
                                            {"-us", Control::RESUME, SwitchQueues::RESUME, "unsuspended"},
                                            {"-r", Control::RERUN, SwitchQueues::RERUN, "rescheduled"},
                                            {"-c", Control::CLEAR_ERROR, SwitchQueues::CLEAR, "no error"},
                                            {"-d", std::nullopt, SwitchQueues::DISABLE, "disabled"},
                                            {"-e", std::nullopt, SwitchQueues::ENABLE, "enabled"}});

struct Action {
  const Verb* verb;
  Control jobs;
  SwitchQueues queues;
};

std::optional<Action> take_action(Arguments& arguments) {
  for (const Verb& verb : verbs) {
    for (const std::string_view suffix : {"", "j", "q"}) {
      if ((!verb.for_jobs && !suffix.empty()) || !arguments.take(formatted("{}{}", verb.option, suffix))) continue;
      Action action{&verb};
      do {
        const std::string list = arguments.value();
        for (const auto word : split(list, ',')) {
          const bool is_job = suffix == "j" || (suffix.empty() && verb.for_jobs && parse_selector(word).name().empty());
          is_job ? void(*action.jobs.add_jobs() = parse_selector(word)) : action.queues.add_queues(std::string(word));
        }
      } while (arguments.at_operand());
      return action;
    }
  }
  return std::nullopt;
}

bool switch_queues(Connection& connection, const Action& action, JsonArrayPrinter* json) {
  wire::Request request;
  (*request.mutable_switch_queues() = action.queues).set_verb(action.verb->for_queues);
  const SwitchedQueues reply = connection.ask(request).switched();
  for (const auto& result : reply.results()) {
    const std::string message = !result.exists() ? formatted("invalid queue {}", cited(result.name()))
                                : result.changed()
                                    ? formatted("{}@{} changed state of \"{}\" ({})", reply.caller(), host_name(),
                                                result.name(), action.verb->state)
                                    : formatted("Queue instance \"{}\" is already in the specified state: {}",
                                                result.name(), action.verb->state);
    json != nullptr ? json->add(to_json({{"queue", result.name()}, {"message", message}})) : print("{}\n", message);
  }
  return std::ranges::all_of(reply.results(), &SwitchedQueues::Result::exists);
}

}  // namespace

int qmod(Arguments& arguments) {
  std::vector<Action> actions;
  bool force = false;
  while (!arguments.empty()) {
    if (arguments.take("-f")) {
      force = true;
    } else if (auto action = take_action(arguments)) {
      actions.push_back(std::move(*action));
    } else if (!arguments.take_common()) {
      throw InputError(formatted("say what to do with {}; see qmod --help", cited(arguments.operand())));
    }
  }
  if (arguments.wants_help()) return arguments.print_help("[-f] OPTION LIST...", qmod_options);
  if (actions.empty()) throw InputError("say what to do; see qmod --help");

  Connection connection = arguments.connect();
  JsonArrayPrinter array;
  JsonArrayPrinter* const json = arguments.wants_json() ? &array : nullptr;
  bool succeeded = true;
  for (Action& action : actions) {
    if (!action.queues.queues().empty()) succeeded = switch_queues(connection, action, json) && succeeded;
    if (action.jobs.jobs().empty()) continue;
    action.jobs.set_verb(action.verb->for_jobs.value());
    action.jobs.set_force(force);
    succeeded = control_jobs(connection, action.jobs, json) && succeeded;
  }
  if (json != nullptr) array.finish();
  return succeeded ? 0 : 1;
}

}  // namespace nightjar

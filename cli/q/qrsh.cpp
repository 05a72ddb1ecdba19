// qrsh and qlogin. The task's shepherd connects to the waiting command and is handed its streams, so nothing is copied
// and the session needs no daemon once it has begun. If the command goes away, the task is killed.

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

#include "cli/client/output.hpp"
#include "cli/client/requests.hpp"
#include "cli/client/submitting.hpp"
#include "cli/q/commands.hpp"
#include "cli/q/submit_common.hpp"
#include "cli/q/sync.hpp"
#include "cli/q/terminal.hpp"
#include "core/resources.hpp"
#include "core/submission.hpp"
#include "wire/unix_socket.hpp"

namespace nightjar {
namespace {

// Run from inside a task, this command is one of its processes already: it is accounted, suspended and killed with it.
int run_within_job(const Draft& flags, std::span<const std::string> operands, const SubmitContext& context) {
  if (operands.size() < 2) throw OptionError(OptionError::Kind::usage, "", "-inherit needs a host and a command");
  const auto host_file = read_file(std::string(context.variable("PE_HOSTFILE").value_or("")));
  if (!host_file) throw InputError("-inherit works only inside a job that has a parallel environment (-pe)");
  const std::string own = lower_case(context.variable("HOSTNAME").value_or(context.host));
  const std::string host = lower_case(operands[0]);
  if (host != "localhost" && host != own && host != own.substr(0, own.find('.'))) {
    throw InputError(formatted("the job has no slots on {}", cited(host)));
  }
  if (flags.without_input) checked(dup2(open_file("/dev/null", O_RDONLY).get(), STDIN_FILENO), "dup2");
  const std::string directory = !flags.spec.directory().empty()
                                    ? flags.spec.directory()
                                    : std::string(context.variable("SGE_CWD_PATH").value_or("."));
  checked(chdir(directory.c_str()), directory);
  for (const auto& [name, value] : flags.variables) setenv(name.c_str(), value.c_str(), 1);

  const auto command = operands.subspan(1);
  const std::vector<std::string> words = flags.spec.without_shell()
                                             ? std::vector(command.begin(), command.end())
                                             : std::vector<std::string>{"/bin/bash", "-c", join(command, " ")};
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  execvp(pointers[0], pointers.data());
  throw_errno(words[0]);
}

// The shepherd's connection, or nothing if the job ended without one.
Fd await_shepherd(Connection& connection, JobId job, const Fd& listener, const Fd& termination) {
  const Fd either(checked(epoll_create1(EPOLL_CLOEXEC), "epoll"));
  for (const Fd* each : {&listener, &termination}) {
    epoll_event event{.events = EPOLLIN};
    checked(epoll_ctl(either.get(), EPOLL_CTL_ADD, each->get(), &event), "epoll");
  }
  for (;;) {
    try {
      if (watch_jobs(connection, {job}, std::nullopt, either.get()).at(0).ended_us() != 0) return {};
    } catch (const Interrupted&) {
      if (wait_readable(termination.get(), Duration{})) return {};
      // Anyone can connect to such a name, but only these could be running the job.
      Fd socket(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (const uid_t peer = socket ? peer_of(socket.get()).identity.uid() : -1U; peer == 0 || peer == geteuid())
        return socket;
    }
  }
}

// The outcome, unless this command was told to end first or the shepherd died.
std::optional<Outcome> run_session(Fd shepherd, const Draft& draft, const Fd& termination) {
  BlockingChannel channel(std::move(shepherd));
  if (draft.spec.session().terminal()) {
    TerminalRelay terminal;
    send_streams(channel.fd(), {terminal.task_side(), terminal.task_side(), terminal.task_side()});
    terminal.run({channel.fd(), termination.get()}, !draft.without_input);
  } else {
    const Fd nothing = open_file("/dev/null", O_RDONLY);
    send_streams(channel.fd(), {draft.without_input ? nothing.get() : STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO});
  }
  Outcome outcome;
  const bool arrived = channel.receive(outcome, std::nullopt, termination.get()) == BlockingChannel::Result::done;
  return arrived ? std::optional(outcome) : std::nullopt;
}

int run_interactive(Arguments& arguments, std::string_view command) {
  const SubmitContext context = own_context();
  OptionReader options(context);
  const auto operands = options.read_words(arguments.rest());
  Draft flags;
  apply_settings(options, context, flags);
  if (flags.help)
    return arguments.print_help(command == "qrsh" ? "[OPTION...] [COMMAND...]" : "[OPTION...]",
                                options_help(Command::qrsh));
  if (flags.inherit) return run_within_job(flags, operands, context);
  const bool login = operands.empty();
  if (!login && command == "qlogin")
    throw OptionError(OptionError::Kind::usage, "", "qlogin takes no command; use qrsh");
  if (flags.spec.has_array()) throw OptionError(OptionError::Kind::usage, "", "an interactive job cannot be an array");

  std::vector<std::string> words{"-b", "y", "-now", "y"};
  words.insert(words.end(), arguments.rest().begin(), arguments.rest().end());
  if (login) words.emplace_back(command == "qrsh" ? "QRLOGIN" : "QLOGIN");
  const std::string name = "nightjar-" + random_name();
  const Fd listener = listen_at('@' + name, 0);
  const Fd termination = catch_termination();
  const auto amend = [&](Draft& draft) {
    draft.spec.clear_array();
    draft.spec.clear_stdout_path();
    draft.spec.clear_stderr_path();
    InteractiveSession& session = *draft.spec.mutable_session();
    session.set_socket(name);
    session.set_login(login);
    session.set_terminal(draft.terminal.value_or(login && isatty(STDIN_FILENO) != 0));
    if (const auto kind = context.variable("TERM"); kind && session.terminal())
      draft.variables.try_emplace("TERM", *kind);
  };
  auto [draft, connection, reply] = send_job(words, amend, termination);
  if (reply.has_descriptions()) return report_verification(reply.descriptions().jobs(0), false);
  const JobId job{reply.submitted().job()};
  if (!was_scheduled(connection, job,
                     formatted("Your \"{}\" request could not be scheduled, try again later.", command)))
    return 1;
  if (command == "qlogin") complain("Your interactive job {} has been successfully scheduled.\n", raw(job));

  Fd shepherd = await_shepherd(connection, job, listener, termination);
  const auto outcome = shepherd ? run_session(std::move(shepherd), draft, termination) : std::nullopt;
  if (!outcome) return std::max(1, wait_and_report(connection, job, termination, false));
  // So that its slot is free, and its record there, for whatever the caller does next.
  try {
    std::ignore = watch_jobs(connection, {job}, std::chrono::seconds(5), termination.get());
  } catch (const std::runtime_error& error) {
    complain("{}: {}\n", command, error.what());
  }
  if (outcome->ending() != EXITED && outcome->ending() != SIGNALLED)
    complain("{}: {}\n", command, printable(outcome->cause()));
  return outcome->has_exit_status() ? static_cast<int>(outcome->exit_status()) : 1;
}

int run_or_report_refusal(Arguments& arguments, std::string_view command) {
  try {
    return run_interactive(arguments, command);
  } catch (const Refused& error) {
    return report_refusal(error.what());
  }
}

}  // namespace

int qrsh(Arguments& arguments) { return run_or_report_refusal(arguments, "qrsh"); }

int qlogin(Arguments& arguments) { return run_or_report_refusal(arguments, "qlogin"); }

}  // namespace nightjar

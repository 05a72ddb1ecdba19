#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <memory>

#include "cli/client/json.hpp"
#include "cli/client/output.hpp"
#include "cli/q/commands.hpp"
#include "cli/q/sync.hpp"
#include "core/job_files.hpp"
#include "core/limits.hpp"
#include "core/option_words.hpp"
#include "core/submission.hpp"
#include "core/task_set.hpp"

namespace nightjar {
namespace {

std::optional<std::string> read_input(const std::string& path) {
  const std::string shown = path.empty() ? "stdin" : printable(path);
  try {
    const Fd file(path.empty() ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file && (errno == ENOENT || errno == ENOTDIR)) return std::nullopt;
    std::string content = read_all(checked(file.get(), shown), limits::script_bytes);
    if (content.size() <= limits::script_bytes || content.starts_with("\177ELF")) return content;
  } catch (const std::system_error& error) {
    throw OptionError(OptionError::Kind::unreadable, "",
                      formatted("error opening {}: {}", shown, error.code().message()));
  }
  throw InputError(formatted("{} is over the limit of {}; keep data in files of its own", shown,
                             format_bytes(limits::script_bytes)));
}

SubmitContext own_context() {
  // As the shell spells it, since a path through a link is the one that other hosts are likely to share.
  const std::unique_ptr<char, void (*)(void*)> directory(get_current_dir_name(), std::free);
  if (!directory) throw_errno("cannot tell the current directory");
  SubmitContext context{.directory = directory.get(), .host = host_name(), .umask = umask(0), .now = wall_clock()};
  umask(context.umask);
  for (char** entry = environ; *entry != nullptr; ++entry) context.environment.emplace_back(*entry);
  // A folder that the user cannot enter, as after su, has no defaults for them.
  for (const auto folder : {context.variable("HOME").value_or(""), std::string_view(".")}) {
    const std::string path = folder == "." ? ".sge_request" : path_from(folder, ".sge_request");
    if (!folder.empty() && file_exists(path)) context.default_files.push_back(path);
  }
  context.read = read_input;
  return context;
}

// Only a warning, since the folder may appear before the job starts, or exist only where it runs.
void warn_of_missing_folders(JobSpec& spec, const SubmitContext& context) {
  JobRecord job;
  *job.mutable_spec() = spec;
  const TaskPlace place{job, 1, context.host, context.variable("HOME").value_or("/")};
  const auto check = [&](std::string_view option, const std::string& asked, const std::string& path) {
    if (asked.substr(0, asked.rfind('/')).find('$') != std::string::npos || path.empty() || file_exists(path)) return;
    spec.add_warnings(formatted("{}: {} did not exist at submission", option, cited(path)));
  };
  if (!spec.directory().empty()) check("-wd", spec.directory() + '/', working_directory(place));
  for (const auto& [option, asked, stream] :
       {std::tuple("-o", &spec.stdout_path(), Stream::output), std::tuple("-e", &spec.stderr_path(), Stream::error)}) {
    if (asked->empty() || (stream == Stream::error && spec.join_streams())) continue;
    const std::string path = stream_file(place, stream).path;
    check(option, *asked, path.substr(0, path.rfind('/')));
  }
}

std::string options_help() {
  std::string help;
  for (const SubmitOption& option : submit_options()) {
    if (!option.help.empty())
      append(help, "  {:<26} {}\n", formatted("{} {}", option.name, option.value_names), option.help);
  }
  return help;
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

}  // namespace

int qsub(Arguments& arguments) {
  const SubmitContext context = own_context();
  Draft draft = draft_job(arguments.rest(), context);
  if (draft.help) return arguments.print_help("[OPTION...] [SCRIPT [ARGUMENT...]]", options_help());
  warn_of_missing_folders(draft.spec, context);

  wire::Request request;
  *request.mutable_submit()->mutable_spec() = draft.spec;
  request.mutable_submit()->set_script(std::move(draft.script));
  request.mutable_submit()->set_environment(environment_of(draft, context).SerializeAsString());
  Connection connection(ClusterFolder::to_use(draft.cluster));
  const Fd interrupt = draft.sync ? catch_termination() : Fd();
  Submitted submitted;
  try {
    submitted = connection.ask(std::move(request), interrupt.get()).submitted();
  } catch (const InputError& error) {
    const std::string& place = draft.places[error.subject()];
    complain("Unable to run job: {}{}\nExiting.\n", error.what(), place.empty() ? "" : " (" + place + ")");
    return 1;
  }
  announce(draft, submitted);
  return draft.sync ? wait_and_report(connection, JobId{submitted.job()}, interrupt, draft.json) : 0;
}

}  // namespace nightjar

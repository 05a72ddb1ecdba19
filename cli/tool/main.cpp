#include <algorithm>

#include "cli/client/output.hpp"
#include "cli/tool/subcommands.hpp"
#include "core/option_words.hpp"

namespace nightjar {
namespace {

std::vector<Subcommand> subcommands() {
  return {
      {"up",
       "",
       "Start whatever of the cluster is not running, and return when jobs can run",
       {{"slots", "N", "tasks that may run here at once; at first, the number of cores"},
        {"database", "URL", "use this PostgreSQL instead of a private one"},
        {"scratch", "FOLDER", "where tasks get their TMPDIR; at first, /tmp"}},
       run_up},
      {"down",
       "",
       "Stop the cluster, keeping its queue",
       {{"kill", nullptr, "even if that kills running tasks"}},
       run_down},
      {"env", "", "Print the lines that point a shell at the cluster", {}, run_env},
      {"status", "", "Say whether the cluster is healthy", {json_option}, run_status},
      {"sql", "[QUERY]", "Open the cluster's database in psql, or run one query", {}, run_sql},
      {"wait", "JOB...", "Wait for jobs, and succeed only if they all do", {json_option}, run_wait},
      {"logs", "JOB[.TASKS]", "Print a job's output", {{"follow,f", nullptr, "go on until the job ends"}}, run_logs},
      {"why", "JOB[.TASKS]", "Say why a job waits, or how it ended", {json_option}, run_why},
  };
}

int run(std::span<const std::string> words) {
  const auto commands = subcommands();
  const std::string name = words.empty() ? "help" : words.front();
  if (name == "--version") {
    print("nightjar {}\n", NIGHTJAR_VERSION);
    return 0;
  }
  if (name == "help" || name == "--help" || name == "-h") {
    print("usage: nightjar COMMAND [OPTION...]\n\n");
    for (const Subcommand& command : commands) print("  {:<9}{}\n", command.name, command.summary);
    print("\nEach takes --help. Jobs are submitted with qsub, and listed with qstat.\n");
    return words.empty() ? 2 : 0;
  }
  const auto command = std::ranges::find(commands, name, &Subcommand::name);
  if (command == commands.end()) {
    std::vector<std::string> names;
    for (const Subcommand& each : commands) names.emplace_back(each.name);
    throw OptionError(OptionError::Kind::usage, "",
                      formatted("unknown command {}{}", cited(name), suggestion(name, names)));
  }
  const auto invocation = Invocation::parse(*command, words.subspan(1));
  return invocation ? command->run(*invocation) : 0;
}

}  // namespace
}  // namespace nightjar

int main(int argc, char** argv) {
  return nightjar::run_command("nightjar",
                               [&] { return nightjar::run(std::vector<std::string>(argv + 1, argv + argc)); });
}

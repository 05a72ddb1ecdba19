#include "cli/tool/database_tools.hpp"

#include <unistd.h>

#include <csignal>
#include <thread>

#include "cli/tool/postgres.hpp"
#include "core/text.hpp"

namespace nightjar {

DatabaseTools::DatabaseTools(const ClusterFolder& folder, const Settings& settings,
                             const std::optional<Account>& account)
    : folder_(folder), address_(folder, settings), server_(folder, "postgres") {
  if (!settings.database.empty()) {
    // A newer pg_dump writes what this server would not take back.
    server_version_ = parse_number<int>(psql({"--command", "SHOW server_version_num"})).value_or(0) / 10'000;
    return;
  }
  if ((has_started_it_ = !server_.running())) start_postgres(server_, folder, account);
  // It may have a long log to replay.
  while (!run_to_end({.program = postgres_program(folder, "pg_isready"),
                      .arguments = {"--quiet", "--dbname", address_.text()},
                      .kept_descriptors = address_.descriptors()})) {
    if (server_.reap() || !server_.running())
      throw std::runtime_error("the database does not start; " + server_.last_words());
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

DatabaseTools::~DatabaseTools() {
  if (has_started_it_) server_.stop(SIGINT, std::chrono::minutes(1));
}

std::string DatabaseTools::run(const std::string& program, std::vector<std::string> arguments) const {
  const Fd output = file_in_memory("");
  const Fd errors = file_in_memory("");
  arguments.insert(arguments.begin(), {postgres_program(folder_, program, server_version_), "--no-password"});
  auto variables = variables_starting({"PG", "HOME="});
  variables.push_back("NIGHTJAR_DATABASE=" + address_.text());
  const bool has_succeeded = run_to_end({.program = program_folder() + "/nightjar-dbclient",
                                         .arguments = std::move(arguments),
                                         .environment = std::move(variables),
                                         .output = output.get(),
                                         .errors = errors.get(),
                                         .kept_descriptors = address_.descriptors()});
  const int said = (has_succeeded ? output : errors).get();
  lseek(said, 0, SEEK_SET);
  const std::string text(trim(read_all(said)));
  if (!has_succeeded) throw std::runtime_error(formatted("{} failed: {}", program, text));
  return text;
}

std::string DatabaseTools::psql(std::vector<std::string> arguments) const {
  arguments.append_range(std::array{"--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1"});
  return run("psql", std::move(arguments));
}

int DatabaseTools::schema() const {
  if (psql({"--command", "SELECT to_regclass('nightjar_data.migrations') IS NULL"}) == "t") return 0;
  return parse_number<int>(psql({"--command", "SELECT max(version) FROM nightjar_data.migrations"})).value_or(0);
}

}  // namespace nightjar

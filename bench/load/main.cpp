#include <sys/resource.h>

#include <csignal>

#include "bench/load/load.hpp"
#include "cli/client/output.hpp"

int main(int argc, char** argv) {
  using namespace nightjar;
  return run_command("nightjar-load", [&] {
    const std::vector<std::string> words(argv + 1, argv + argc);
    const auto number = [&](std::size_t at) { return parse_number<std::uint32_t>(words.at(at)).value(); };
    std::signal(SIGPIPE, SIG_IGN);
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    const ClusterFolder folder = ClusterFolder::to_use("");
    if (words.size() == 3 && words[0] == "hosts") return simulate_hosts(folder, number(1), number(2)), 0;
    if (words.size() > 5 && (words[0] == "submit" || words[0] == "flood"))
      return simulate_users(
                 folder,
                 {number(1), number(2), number(3), number(4), words[0] == "flood", {words.begin() + 5, words.end()}}),
             0;
    complain(
        "usage: nightjar-load hosts COUNT SLOTS\n       nightjar-load submit|flood FIRST_UID USERS CONNECTIONS JOBS "
        "QSUB_WORD...\n");
    return 2;
  });
}

// The q-commands are one program, which does what the name that it was called by says.

#include <algorithm>
#include <array>
#include <utility>

#include "cli/client/output.hpp"
#include "cli/q/commands.hpp"
#include "core/input_error.hpp"

int main(int argc, char** argv) {
  using namespace nightjar;
  using Entry = std::pair<std::string_view, int (*)(Arguments&)>;
  static constexpr auto commands = std::to_array<Entry>({{"qacct", qacct},
                                                         {"qalter", qalter},
                                                         {"qconf", qconf},
                                                         {"qdel", qdel},
                                                         {"qhold", qhold},
                                                         {"qhost", qhost},
                                                         {"qlogin", qlogin},
                                                         {"qmod", qmod},
                                                         {"qquota", qquota},
                                                         {"qresub", qresub},
                                                         {"qrls", qrls},
                                                         {"qrsh", qrsh},
                                                         {"qselect", qselect},
                                                         {"qstat", qstat},
                                                         {"qsub", qsub}});
  if (argc < 1) return 1;
  std::string_view name = argv[0];
  name.remove_prefix(name.rfind('/') + 1);
  return run_command(name, [&] {
    const auto* const command = std::ranges::find(commands, name, &Entry::first);
    if (command == commands.end()) throw InputError("call this program through one of its links, such as qsub");
    Arguments arguments(name, {argv + 1, argv + argc});
    return command->second(arguments);
  });
}

#include <unistd.h>

#include <span>

#include "core/text.hpp"
#include "execd/shepherd/shepherd.hpp"

int main(int argc, char** argv) {
  using namespace nightjar;
  try {
    const std::span words(argv, static_cast<std::size_t>(argc));
    if (words.size() != 6) throw std::runtime_error("only nightjar-execd starts this program");
    const auto descriptor = [](const char* word) { return Fd(parse_number<int>(word).value_or(-1)); };
    Shepherd({words[1], descriptor(words[2]), descriptor(words[3]), words[4], words[5]}).run();
    return 0;
  } catch (const std::exception& error) {
    dprintf(STDERR_FILENO, "nightjar-shepherd: %s\n", error.what());
    return 1;
  }
}

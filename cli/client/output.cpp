#include "cli/client/output.hpp"

#include <cstdio>

#include "core/option_words.hpp"
#include "wire/posix.hpp"

namespace nightjar {

void write_out(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

void write_err(std::string_view text) {
  std::fflush(stdout);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void flush_out() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw_errno("cannot write the output");
}

int run_command(std::string_view name, const std::function<int()>& body) {
  try {
    const int status = body();
    flush_out();
    return status;
  } catch (const std::exception& error) {
    complain("{}: {}\n", name, error.what());
    const auto* const mistake = dynamic_cast<const OptionError*>(&error);
    return mistake != nullptr ? mistake->exit_status() : 1;
  }
}

}  // namespace nightjar

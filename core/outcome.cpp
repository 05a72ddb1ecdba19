#include "core/outcome.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "core/text.hpp"

namespace nightjar {

Outcome make_outcome(Ending ending, std::string cause, Time now) {
  Outcome outcome;
  outcome.set_ending(ending);
  outcome.set_cause(std::move(cause));
  outcome.set_ended_us(micros(now));
  return outcome;
}

bool is_success(const Outcome& outcome) {
  return outcome.ending() == EXITED && outcome.has_exit_status() && outcome.exit_status() == 0;
}

Duration wallclock(const Outcome& outcome) {
  if (outcome.started_us() == 0) return {};
  return Duration{std::max<std::int64_t>(0, outcome.ended_us() - outcome.started_us())};
}

std::string ending_name(Ending ending) { return lower_case(Ending_Name(ending)); }

Ending ending_named(const std::string& name) {
  std::string upper = name;
  for (char& letter : upper) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  Ending ending{};
  if (!Ending_Parse(upper, &ending)) throw std::runtime_error("unknown ending " + cited(name));
  return ending;
}

std::string signal_name(int signal) {
  const char* const name = sigabbrev_np(signal);
  return name != nullptr ? formatted("SIG{}", name) : std::to_string(signal);
}

}  // namespace nightjar

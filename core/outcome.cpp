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

void fail_to_return(Outcome& outcome, Ending ending, const std::string& cause) {
  if (!is_success(outcome)) return outcome.mutable_results()->add_notes(cause);
  outcome.set_ending(ending);
  outcome.set_cause(cause);
}

Duration wallclock(const Outcome& outcome) {
  if (outcome.started_us() == 0) return {};
  return Duration{std::max<std::int64_t>(0, outcome.ended_us() - outcome.started_us())};
}

void add_usage(Usage& total, const Usage& more) {
  total.set_user_us(total.user_us() + more.user_us());
  total.set_system_us(total.system_us() + more.system_us());
  total.set_max_resident_bytes(total.max_resident_bytes() + more.max_resident_bytes());
  total.set_max_virtual_bytes(total.max_virtual_bytes() + more.max_virtual_bytes());
  total.set_minor_faults(total.minor_faults() + more.minor_faults());
  total.set_major_faults(total.major_faults() + more.major_faults());
  total.set_blocks_in(total.blocks_in() + more.blocks_in());
  total.set_blocks_out(total.blocks_out() + more.blocks_out());
  total.set_voluntary_switches(total.voluntary_switches() + more.voluntary_switches());
  total.set_involuntary_switches(total.involuntary_switches() + more.involuntary_switches());
  total.set_transfer_us(total.transfer_us() + more.transfer_us());
  total.set_resident_byte_seconds(total.resident_byte_seconds() + more.resident_byte_seconds());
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

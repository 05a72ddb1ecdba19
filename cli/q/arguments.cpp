#include "cli/q/arguments.hpp"

#include "cli/client/output.hpp"
#include "core/input_error.hpp"
#include "core/submit_options.hpp"

namespace nightjar {

Arguments::Arguments(std::string_view command, std::vector<std::string> words)
    : command_(command), words_(std::move(words)) {}

bool Arguments::take(std::string_view option) {
  if (empty() || words_[next_] != option) return false;
  ++next_;
  return true;
}

std::string Arguments::value() {
  if (!at_operand()) throw InputError(formatted("{} needs a value", words_[next_ - 1]));
  return words_[next_++];
}

bool Arguments::at_operand() const { return !empty() && !words_[next_].starts_with('-'); }

std::string Arguments::operand() {
  if (at_operand()) return words_[next_++];
  throw InputError(formatted("invalid option {}; see {} --help", cited(words_.at(next_)), command_));
}

void Arguments::refuse_next() {
  throw InputError(formatted("unexpected word {}; see {} --help", cited(operand()), command_));
}

bool Arguments::take_request(std::string_view option, Needs& needs) {
  if (!take(option)) return false;
  Draft draft;
  *draft.spec.mutable_needs() = needs;
  const std::vector values{value()};
  find_submit_option(option)->apply({draft, draft.spec, {}, values, {}});
  needs = draft.spec.needs();
  return true;
}

bool Arguments::take_common() {
  if (take("--json")) {
    json_ = true;
  } else if (take("--dir")) {
    folder_ = value();
  } else if (take("-help") || take("--help")) {
    help_ = true;
  } else {
    return false;
  }
  return true;
}

int Arguments::print_help(std::string_view synopsis, std::string_view options) const {
  // Scripts tell which scheduler they have from this first line.
  print("SGE 8.1.9\nusage: {} {}\n\n{}", command_, synopsis, options);
  print("  --dir FOLDER               the cluster, if not that of NIGHTJAR_DIR or SGE_ROOT\n");
  print("  --json                     print the answer as JSON\n");
  print("  -help, --help              print this text\n\nNightjar {}. See also: man {}\n", NIGHTJAR_VERSION, command_);
  return 0;
}

void add_users(google::protobuf::RepeatedPtrField<std::string>& users, std::string_view list) {
  for (std::string_view name : split(list, ',')) {
    // Some tools pass "*" with its quotes.
    if (name.size() > 2 && name.starts_with('"') && name.ends_with('"')) name = name.substr(1, name.size() - 2);
    users.Add(std::string(name));
  }
}

}  // namespace nightjar

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/client/connection.hpp"

namespace nightjar {

// A q-command's words, read from the left in Grid Engine's manner. Mistakes throw InputError.
class Arguments {
 public:
  Arguments(std::string_view command, std::vector<std::string> words);

  [[nodiscard]] bool empty() const { return next_ == words_.size(); }
  [[nodiscard]] std::span<const std::string> rest() const { return std::span(words_).subspan(next_); }

  // Moves past the next word if it is this option.
  bool take(std::string_view option);
  // The value of the option just taken.
  std::string value();
  [[nodiscard]] bool at_operand() const;
  // The next word, which must not be an option.
  std::string operand();
  [[noreturn]] void refuse_next();
  // Takes -l or -q, as qsub would.
  bool take_request(std::string_view option, Needs& needs);
  // Takes --json, --dir and the help options, which every command has.
  bool take_common();

  [[nodiscard]] bool wants_json() const { return json_; }
  [[nodiscard]] bool wants_help() const { return help_; }
  [[nodiscard]] Connection connect() const { return Connection(ClusterFolder::to_use(folder_)); }

  // Returns the exit status.
  [[nodiscard]] int print_help(std::string_view synopsis, std::string_view options) const;

 private:
  std::string_view command_;
  std::vector<std::string> words_;
  std::size_t next_ = 0;
  std::string folder_;
  bool json_ = false;
  bool help_ = false;
};

// Adds the names of a comma list of users.
void add_users(google::protobuf::RepeatedPtrField<std::string>& users, std::string_view list);

}  // namespace nightjar

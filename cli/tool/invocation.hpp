#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wire/cluster_folder.hpp"

namespace nightjar {

class Invocation;

struct ToolOption {
  const char* name;        // As Program_options spells it: "follow,f".
  const char* value_name;  // Null for a switch.
  const char* help;
};

inline constexpr ToolOption json_option{"json", nullptr, "print the answer as JSON"};

struct Subcommand {
  std::string_view name;      // One word, or two.
  std::string_view operands;  // Empty if it takes none.
  std::string_view summary;
  std::vector<ToolOption> options;  // Besides --dir and --help.
  int (*run)(const Invocation&);
  bool takes_qsub_options = false;  // Then every word is an operand.
};

// A subcommand's parsed command line.
class Invocation {
 public:
  // Nothing if help was asked for, and printed. Throws for a mistake.
  [[nodiscard]] static std::optional<Invocation> parse(const Subcommand& command, std::span<const std::string> words);

  [[nodiscard]] bool has(const std::string& option) const { return values_.contains(option); }
  [[nodiscard]] std::optional<std::string> value(const std::string& option) const;
  [[nodiscard]] std::vector<std::string> values(const std::string& option) const;
  [[nodiscard]] const std::vector<std::string>& operands() const { return operands_; }
  // Throws unless there is exactly one.
  [[nodiscard]] const std::string& only_operand(std::string_view what) const;

  // Both absolute.
  [[nodiscard]] ClusterFolder folder_to_manage() const;
  [[nodiscard]] ClusterFolder folder_to_use() const;

 private:
  std::map<std::string, std::vector<std::string>> values_;
  std::vector<std::string> operands_;
};

[[nodiscard]] std::string absolute_path(const std::string& path);
// Safe to paste into a shell.
[[nodiscard]] std::string shell_word(const std::string& text);

}  // namespace nightjar

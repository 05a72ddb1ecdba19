#include "cli/campaign/design_file.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <map>

#include "cli/campaign/table.hpp"
#include "cli/client/json.hpp"
#include "core/decimal.hpp"
#include "core/limits.hpp"
#include "core/points.hpp"
#include "core/script.hpp"
#include "core/text.hpp"
#include "policies/yaml_field.hpp"

namespace nightjar {
namespace {

using Settings = std::map<std::string, std::string>;

Factor& add_variable(Design& design, const std::string& name) {
  check_variable_name(name);
  if (static_cast<std::size_t>(design.factors_size()) == limits::variables)
    throw InputError(formatted("a sweep may have at most {} variables", limits::variables));
  for (const Factor& earlier : design.factors()) {
    if (earlier.names(0) == name) throw InputError(formatted("the variable {} is given twice", name));
  }
  design.add_factors()->add_names(name);
  return *design.mutable_factors()->rbegin();
}

void add_cell(Factor& factor, std::string_view value) {
  if (value.contains('\0')) throw InputError("a value cannot have a NUL byte");
  factor.mutable_cells()->append(value).push_back('\0');
}

void set_range(Factor& factor, Settings settings, const Design& design) {
  const std::vector<std::string> keys{"start", "end", "step"};
  for (const auto& [key, value] : settings) {
    if (!std::ranges::contains(keys, key))
      throw InputError(
          formatted("a range has a start, an end and a step, but no {}{}", cited(key), suggestion(key, keys)));
  }
  for (const std::string& key : keys) {
    if (!settings.contains(key) && (key != "step" || design.hypercube() == 0))
      throw InputError("this range has no " + key);
  }
  *factor.mutable_range() = design.hypercube() > 0
                                ? sampled_range(settings["start"], settings["end"], design.hypercube())
                                : stepped_range(settings["start"], settings["end"], settings["step"]);
}

void refuse_hypercube(const Design& design) {
  if (design.hypercube() > 0) throw InputError("--lhs draws from ranges and lists, and this is a table of points");
}

// A # within braces or right after an = is part of a value, such as a colour.
std::string_view without_comment(std::string_view line) {
  line = trim(line);
  bool is_quoted = false;
  const std::size_t close = line.find('}');
  const std::size_t open = line.find('{');
  for (std::size_t at = 0; at < line.size(); ++at) {
    is_quoted = is_quoted != (line[at] == '"');
    if (line[at] != '#' || is_quoted || (open < at && at < close && close != std::string_view::npos)) continue;
    if (at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t') return trim(line.substr(0, at));
  }
  return line;
}

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find_first_of(" \t{"));
  text = trim(text.substr(word.size()));
  return word;
}

std::string unquoted(std::string_view value) {
  if (value.starts_with("“") || value.starts_with("‘"))
    throw InputError(cited(value) + " has typographic quotes; type plain ones");
  if (!value.starts_with('"') && !value.starts_with('\'')) return std::string(value);
  if (value.size() < 2 || value.back() != value.front())
    throw InputError(formatted("the quote in {} is never closed", cited(value)));
  return boost::algorithm::replace_all_copy(std::string(value.substr(1, value.size() - 2)), std::string(2, value[0]),
                                            std::string(1, value[0]));
}

void read_list(std::string_view text, Factor& factor) {
  if (!text.starts_with('{') || !text.ends_with('}'))
    throw InputError("an array's values go between braces, as in {1,2,4}");
  text = text.substr(1, text.size() - 2);
  const bool is_one_word = text.find_first_of(",\"") == std::string_view::npos;
  if (is_one_word && trim(text).find_first_of(" \t;") != std::string_view::npos)
    throw InputError("separate an array's values with commas, and quote one that has a space or a semicolon");
  for (std::string_view rest = trim(text); !rest.empty();) {
    std::size_t end = 0;
    for (bool is_quoted = false; end < rest.size() && (is_quoted || rest[end] != ','); ++end)
      is_quoted = is_quoted != (rest[end] == '"');
    const std::string_view item = trim(rest.substr(0, end));
    rest = trim(rest.substr(std::min(end + 1, rest.size())));
    if (item.empty()) throw InputError(R"(two commas have no value between them; write "" for an empty one)");
    if (!item.starts_with('"') && item.find_first_of("{}") != std::string_view::npos)
      throw InputError(formatted("{} has a brace; close the array before it, or put it in quotes", cited(item)));
    add_cell(factor, unquoted(item));
  }
  if (factor.cells().empty()) throw InputError("this array is empty");
}

Settings settings_in(std::string_view text) {
  std::string spaced;
  for (const char letter : text) letter == '=' ? spaced += " = " : spaced += letter;
  const auto words = split_words(spaced);
  Settings settings;
  for (std::size_t at = 0; at < words.size(); at += 3) {
    if (at + 2 >= words.size() || words[at + 1] != "=") throw InputError("write a range as start=0 end=1 step=0.1");
    const std::string& value = words[at + 2];
    if (!settings.emplace(lower_case(words[at]), value.substr(0, value.size() - (value.ends_with(',') ? 1 : 0))).second)
      throw InputError(cited(words[at]) + " is given twice");
  }
  return settings;
}

void read_variable(std::string_view line, Design& design) {
  Factor& factor = add_variable(design, std::string(take_word(line)));
  const std::string kind = lower_case(take_word(line));
  if (kind == "array") return read_list(line, factor);
  if (kind == "range") return set_range(factor, settings_in(line), design);
  if (kind != "fixed") throw InputError(cited(kind) + " is none of array, range and fixed");
  const auto equals = line.find('=');
  if (equals == std::string_view::npos || lower_case(trim(line.substr(0, equals))) != "value")
    throw InputError("write it as NAME fixed value=VALUE");
  add_cell(factor, unquoted(trim(line.substr(equals + 1))));
}

void read_lines(std::string_view text, const std::string& origin, Design& design) {
  constexpr std::ptrdiff_t most_lines = 2'000'000;
  if (std::ranges::count(text, '\n') > most_lines)
    throw InputError(formatted("{} has over {} lines; make it a table", origin, most_lines));
  const auto lines = split(text, '\n');
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const std::size_t number = at + 1;
    std::string line(without_comment(lines[at]));
    std::string_view rest = line;
    take_word(rest);
    const bool is_array = lower_case(take_word(rest)) == "array" && rest.starts_with('{');
    for (bool is_open = is_array && !line.contains('}'); is_open && at + 1 < lines.size();) {
      const std::string_view more = without_comment(lines[++at]);
      append(line, " {}", more);
      is_open = more.find_first_of("{}") == std::string_view::npos;
    }
    try {
      if (!line.empty()) read_variable(line, design);
    } catch (const InputError& error) {
      throw InputError(formatted("{}:{}: {}", origin, number, error.what()));
    }
  }
}

void read_rows(const Field& rows, Design& design) {
  refuse_hypercube(design);
  Factor& table = *design.add_factors();
  for (const Field& row : rows.items()) {
    Settings values;
    const bool is_first = table.names().empty();
    for (const auto& [key, value] : row.entries()) {
      key.read([](const Field& name) { check_variable_name(name.text()); });
      if (is_first) table.add_names(key.text());
      values[key.text()] = value.text();
    }
    const auto is_given = [&](const std::string& name) { return values.contains(name); };
    if (values.empty() || std::ssize(values) != table.names_size() || !std::ranges::all_of(table.names(), is_given))
      row.fail("each row needs the same variables as the first: " + join(table.names(), ", "));
    for (const std::string& name : table.names()) add_cell(table, values[name]);
  }
  if (table.names().empty()) rows.fail("there are no rows here");
}

enum class Form : std::uint8_t { lines, yaml, table };

Form form_of(std::string_view text, const std::string& origin) {
  const std::string name = lower_case(origin);
  if (name.ends_with(".yaml") || name.ends_with(".yml") || name.ends_with(".json")) return Form::yaml;
  if (name.ends_with(".csv") || name.ends_with(".tsv")) return Form::table;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if ((line = without_comment(line)).empty()) continue;
    const std::string_view first = take_word(line);
    if (first == "---" || first == "-" || first.ends_with(':') || first.starts_with('[') ||
        (first.empty() && line.starts_with('{')))
      return Form::yaml;
    const std::string kind = lower_case(take_word(line));
    const bool has_kind = kind == "array" || kind == "range" || kind == "fixed";
    return line.starts_with('{') || (!kind.empty() && line.contains('=')) || (has_kind && !text.contains('\t'))
               ? Form::lines
               : Form::table;
  }
  throw InputError(origin + " has no variables");
}

void check_encoding(std::string_view text, const std::string& origin) {
  const std::string valid = valid_utf8(text);
  const auto fault = std::min(std::ranges::mismatch(text, valid).in1, std::ranges::find(text, '\0'));
  if (fault == text.end()) return;
  throw InputError(formatted("{}:{}: this is not UTF-8 text; in a spreadsheet, save it as \"CSV UTF-8\"", origin,
                             1 + std::count(text.begin(), fault, '\n')));
}

}  // namespace

void read_design(const Field& variables, Design& design) {
  if (variables.is_list()) return variables.read([&](const Field& rows) { read_rows(rows, design); });
  for (const Field::Entry& entry : variables.entries()) {
    entry.value.read([&](const Field& value) {
      Factor& factor = add_variable(design, entry.key.text());
      if (value.is_map()) {
        Settings settings;
        for (const auto& [key, number] : value.entries()) settings[lower_case(key.text())] = number.text();
        return set_range(factor, std::move(settings), design);
      }
      for (const Field& item : value.items()) add_cell(factor, item.text());
      if (factor.cells().empty()) throw InputError("this needs a value, a list or a range");
    });
  }
  if (design.factors().empty()) variables.fail("there are no variables here");
}

void read_design_file(std::string text, const std::string& origin, Design& design, std::vector<std::string>& notes) {
  text = clean_text(std::move(text), origin);
  check_encoding(text, origin);
  const Form form = form_of(text, origin);
  if (form == Form::yaml) return read_design(Field::load(text, origin), design);
  if (form == Form::lines) return read_lines(text, origin, design);
  refuse_hypercube(design);
  *design.add_factors() = read_table(text, origin, notes);
}

}  // namespace nightjar

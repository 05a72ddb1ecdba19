#include "core/option_words.hpp"

#include <algorithm>

#include "core/limits.hpp"
#include "core/script.hpp"
#include "core/text.hpp"

namespace nightjar {
namespace {

using Kind = OptionError::Kind;

// Word processors and web pages turn a hyphen into one of these.
void refuse_lookalike_dash(std::string_view word, const std::string& place) {
  for (const std::string_view dash : {"‐", "‑", "‒", "–", "—", "−"}) {
    if (word.starts_with(dash)) {
      throw OptionError(Kind::usage, place,
                        formatted("{} starts with a typographic dash; type -{} with a plain hyphen", cited(word),
                                  printable(word.substr(dash.size(), 40))));
    }
  }
}

const SubmitOption& known_option(std::string_view name, const std::string& place) {
  if (const SubmitOption* option = find_submit_option(name)) return *option;
  if (const auto reason = why_unsupported(name)) {
    throw OptionError(Kind::usage, place,
                      formatted("Nightjar does not support Grid Engine's option {}: {}", name, *reason));
  }
  std::vector<std::string> names;
  for (const SubmitOption& option : submit_options()) names.emplace_back(option.name);
  throw OptionError(Kind::usage, place,
                    formatted("invalid option argument {}{}", cited(name), suggestion(name, names)));
}

}  // namespace

std::vector<std::string> option_words_of(std::string_view line, const std::string& place) {
  constexpr std::string_view no_break_space = "\u00a0";
  std::vector<std::string> words;
  bool in_word = false;
  while (!line.empty() && (in_word || line.front() != '#')) {
    const char letter = line.front();
    if (line.starts_with(no_break_space) || trim(line.substr(0, 1)).empty()) {
      in_word = false;
      line.remove_prefix(line.starts_with(no_break_space) ? no_break_space.size() : 1);
      continue;
    }
    if (line.starts_with("“") || line.starts_with("‘")) {
      throw OptionError(Kind::usage, place, formatted("{} has typographic quotes; type plain ones", cited(line)));
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (letter != '"' && letter != '\'') {
      words.back() += letter;
      line.remove_prefix(1);
      continue;
    }
    const auto close = line.find(letter, 1);
    if (close == std::string_view::npos) {
      throw OptionError(Kind::usage, place, formatted("the quote in {} is never closed", cited(line)));
    }
    const bool guards_value = words.size() > 1 && words[words.size() - 2] == "-v" && words.back().ends_with('=');
    words.back() += guards_value ? line.substr(0, close + 1) : line.substr(1, close - 1);
    line.remove_prefix(close + 1);
  }
  return words;
}

OptionError::OptionError(Kind kind, std::string_view place, std::string_view message)
    : InputError(formatted("{}{}{}", place, place.empty() ? "" : ": ", message)), kind_(kind) {}

std::span<const std::string> OptionReader::read_words(std::span<const std::string> words, const std::string& place) {
  while (!words.empty()) {
    const std::string_view word = words.front();
    refuse_lookalike_dash(word, place);
    if (word == "--") return words.subspan(1);
    if (!word.starts_with('-') || word == "-") break;
    words = words.subspan(1);

    const auto equals = word.starts_with("--") ? word.find('=') : std::string_view::npos;
    Setting setting{&known_option(word.substr(0, equals), place), {}, place};
    if (equals != std::string_view::npos) setting.values.emplace_back(word.substr(equals + 1));
    if (word == "-binding" && words.size() > 1 && (words[0] == "env" || words[0] == "pe" || words[0] == "set")) {
      setting.values.push_back(words[0] + ' ' + words[1]);
      words = words.subspan(2);
    }
    // An option where a value belongs means that the value was forgotten.
    while (setting.values.size() < setting.option->arity() && !words.empty() &&
           find_submit_option(words.front()) == nullptr) {
      setting.values.push_back(words.front());
      words = words.subspan(1);
    }
    if (setting.values.size() != setting.option->arity()) {
      throw OptionError(Kind::usage, place,
                        setting.option->arity() == 0 ? formatted("{} takes no value", setting.option->name)
                                                     : formatted("{0} needs a value: {0} {1}", setting.option->name,
                                                                 setting.option->value_names));
    }
    if (setting.option->name == "-@") {
      include(setting.values.front(), place);
    } else {
      if (settings_.size() == limits::options)
        throw OptionError(Kind::usage, place, formatted("more than {} options", limits::options));
      settings_.push_back(std::move(setting));
    }
  }
  return words;
}

void OptionReader::include(const std::string& path, const std::string& place) {
  if (++files_included_ > limits::option_files) {
    throw OptionError(
        Kind::usage, place,
        formatted("more than {} option files; does {} include itself?", limits::option_files, cited(path)));
  }
  const auto text = path.empty() ? std::nullopt : context_.read(path);
  if (!text) throw OptionError(Kind::unreadable, place, formatted("-@: the file {} does not exist", cited(path)));
  read_option_file(*text, path);
}

void OptionReader::read_option_file(const std::string& text, const std::string& path) {
  const std::string shown = path.substr(0, limits::name_bytes);
  count_text(text.size(), shown);
  const std::string clean = clean_text(text, shown);
  std::size_t number = 0;
  for (const auto line : split(clean, '\n')) read_line(line, formatted("{}:{}", shown, ++number));
}

void OptionReader::read_directives(std::string_view script, std::string_view prefix, const std::string& origin) {
  if (prefix.empty()) return;
  for (std::size_t number = 1; !script.empty(); ++number) {
    const auto line = script.substr(0, script.find('\n'));
    script.remove_prefix(std::min(script.size(), line.size() + 1));
    if (!line.starts_with(prefix)) continue;
    const std::string place = formatted("{}:{}", origin.substr(0, limits::name_bytes), number);
    count_text(line.size(), place);
    read_line(line.substr(prefix.size()), place);
  }
}

void OptionReader::count_text(std::size_t bytes, const std::string& place) {
  if ((bytes_read_ += bytes) > limits::option_bytes)
    throw OptionError(Kind::usage, place, "the options are over the limit of " + format_bytes(limits::option_bytes));
}

void OptionReader::read_line(std::string_view line, const std::string& place) {
  const auto words = option_words_of(line, place);
  const auto rest = read_words(words, place);
  if (rest.empty()) return;
  const std::string_view mend = rest.size() == words.size() ? "if this line is a comment, put a space after its #"
                                                            : "put quotes around a value that has spaces";
  throw OptionError(Kind::usage, place, formatted("{} is not an option; {}", cited(rest.front()), mend));
}

}  // namespace nightjar

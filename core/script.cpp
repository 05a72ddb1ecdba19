#include "core/script.hpp"

#include <algorithm>

#include "core/input_error.hpp"
#include "core/text.hpp"

namespace nightjar {
namespace {

std::string_view first_line(std::string_view text) { return text.substr(0, text.find('\n')); }

}  // namespace

std::string clean_text(std::string text, std::string_view origin) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw InputError(formatted("{} is saved as UTF-16; save it as UTF-8", origin));
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (!text.contains('\n')) std::ranges::replace(text, '\r', '\n');
  std::size_t kept = 0;
  for (const char letter : text) {
    while (letter == '\n' && kept > 0 && text[kept - 1] == '\r') --kept;
    text[kept++] = letter;
  }
  text.resize(kept);
  if (text.ends_with('\r')) text.pop_back();
  return text;
}

std::string clean_script(std::string script, std::string_view origin) {
  if (script.starts_with("#!") && !first_line(script).contains('\r')) return script;
  script = clean_text(std::move(script), origin);
  if (script.starts_with("\177ELF") || first_line(script).contains('\0')) {
    throw InputError(formatted("{} is a compiled program, not a script; submit it with -b y", origin));
  }
  if (trim(script).empty()) throw InputError(formatted("no script in your request: {} is empty", origin));
  return script;
}

std::vector<std::string> interpreter_of(std::string_view script) {
  if (!script.starts_with("#!")) return {};
  const auto line = trim(first_line(script).substr(2));
  const auto program = line.substr(0, line.find_first_of(" \t"));
  std::vector<std::string> words;
  for (const auto word : {program, trim(line.substr(program.size()))}) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

}  // namespace nightjar

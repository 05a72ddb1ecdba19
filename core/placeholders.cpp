#include "core/placeholders.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace nightjar {

std::string fill_placeholders(std::string_view text,
                              const std::function<std::string_view(std::string_view, std::size_t)>& value_of) {
  std::string filled;
  std::size_t line = 1;
  for (std::size_t open = 0; (open = text.find("{{")) != std::string_view::npos;) {
    line += static_cast<std::size_t>(std::ranges::count(text.substr(0, open), '\n'));
    const std::size_t close = std::min(text.find_first_of("{}\n", open + 2), text.size());
    const std::string_view name = trim(text.substr(open + 2, close - open - 2));
    const bool is_placeholder = text.substr(close).starts_with("}}") && is_variable_name(name.substr(0, 1));
    filled += text.substr(0, is_placeholder ? open : open + 1);
    if (is_placeholder) filled += value_of(name, line);
    text.remove_prefix(is_placeholder ? close + 2 : open + 1);
  }
  return filled += text;
}

}  // namespace nightjar

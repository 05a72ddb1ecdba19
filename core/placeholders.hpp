#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace nightjar {

// Replaces each {{name}} with what the function gives for it and its line. Values are not looked into again, and braces
// around anything that does not start with a letter, as in {{1, 2}, {3, 4}}, stay.
[[nodiscard]] std::string fill_placeholders(
    std::string_view text, const std::function<std::string_view(std::string_view name, std::size_t line)>& value_of);

}  // namespace nightjar

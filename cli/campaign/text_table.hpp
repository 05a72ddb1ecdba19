#pragma once

#include <string>
#include <vector>

namespace nightjar {

using TextRow = std::vector<std::string>;

// In columns, of which the first `left_aligned` are of text and the rest of numbers.
[[nodiscard]] std::string in_columns(const std::vector<TextRow>& rows, std::size_t left_aligned);

}  // namespace nightjar

#pragma once

#include "wire/frame.hpp"

namespace nightjar {

// As `parse`, but it also fails for a message that would take far more memory than it has bytes.
[[nodiscard]] bool parse_untrusted(std::string_view bytes, Message& message);

}  // namespace nightjar

#pragma once

#include <functional>
#include <string_view>

#include "core/text.hpp"

namespace nightjar {

void write_out(std::string_view text);
// Flushes standard output first, so that the two streams stay in order.
void write_err(std::string_view text);
void flush_out();

template <class... Args>
void print(fmt::format_string<Args...> pattern, Args&&... arguments) {
  write_out(formatted(pattern, std::forward<Args>(arguments)...));
}

template <class... Args>
void complain(fmt::format_string<Args...> pattern, Args&&... arguments) {
  write_err(formatted(pattern, std::forward<Args>(arguments)...));
}

// Runs a command's body. An exception, or output that could not be written, becomes a message and a failure.
int run_command(std::string_view name, const std::function<int()>& body);

}  // namespace nightjar

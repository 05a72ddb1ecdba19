#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace nightjar {

// Drops a byte order mark and turns CRLF or CR line ends into LF. Throws InputError for UTF-16.
[[nodiscard]] std::string clean_text(std::string text, std::string_view origin);

// As clean_text, but a script whose #! line is clean is left alone, since it may carry binary data.
// Throws InputError for a compiled program or an empty script.
[[nodiscard]] std::string clean_script(std::string script, std::string_view origin);

// The program of a #! line and its one optional argument, as the kernel reads them; empty with no such line.
[[nodiscard]] std::vector<std::string> interpreter_of(std::string_view script);

}  // namespace nightjar

#pragma once

#include "cli/client/connection.hpp"
#include "cli/client/json.hpp"

namespace nightjar {

// Prints a line for each result, or adds it to `json`. Says whether every job could be acted on.
[[nodiscard]] bool control_jobs(Connection& connection, const Control& control, JsonArrayPrinter* json);

}  // namespace nightjar

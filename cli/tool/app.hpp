#pragma once

#include "cli/client/connection.hpp"

namespace nightjar {

[[nodiscard]] std::vector<Application> list_applications(Connection& connection);

}  // namespace nightjar

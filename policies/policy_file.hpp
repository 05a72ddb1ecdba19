#pragma once

#include <string>

#include "policies/policy.hpp"

namespace nightjar {

// Throws InputError as FILE:LINE:COLUMN, where FILE is `origin`.
[[nodiscard]] Policy parse_policy(const std::string& text, const std::string& origin, const PluginFinder& plugins = {});

}  // namespace nightjar

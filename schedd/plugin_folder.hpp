#pragma once

#include <cstdint>
#include <string>

#include "policies/strategies.hpp"

namespace nightjar {

// Loads NAME.so from a folder that only root or `owner` can change.
[[nodiscard]] PluginFinder plugins_in(std::string folder, std::uint32_t owner);

}  // namespace nightjar

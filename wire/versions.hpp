#pragma once

#include <cstdint>

namespace nightjar {

// What hosts and schedulers speak. Raise the first when a host gains something that a scheduler may rely on, and the
// second only when a scheduler can no longer do without it: hosts may lag by weeks.
inline constexpr std::uint32_t protocol_version = 1;
inline constexpr std::uint32_t oldest_protocol_served = 1;

}  // namespace nightjar

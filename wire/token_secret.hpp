#pragma once

#include <boost/algorithm/hex.hpp>

#include "wire/posix.hpp"

namespace nightjar {

// The prefix lets a scanner for leaked secrets know one.
inline constexpr std::string_view token_prefix = "nj_";

[[nodiscard]] inline std::string new_token_secret() {
  return std::string(token_prefix) + boost::algorithm::hex_lower(random_bytes(24));
}

}  // namespace nightjar

#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace nightjar {

// Code that the policy names, a hook or a plugin, must exist, and it and its folder must belong to root or the
// cluster's owner and be writable by nobody else. Says which of that does not hold.
[[nodiscard]] std::optional<std::string> why_untrusted(const std::string& file, uid_t owner);

}  // namespace nightjar

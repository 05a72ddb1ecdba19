#pragma once

#include <string>
#include <string_view>

#include "core/units.hpp"
#include "wire/client.pb.h"

namespace nightjar {

// "now", a date and time, or a span from now such as 2h. Throws InputError, naming the option.
[[nodiscard]] Time parse_moment(std::string_view option, const std::string& text, Time now);

// What keeps it from taking tasks; empty if nothing does.
[[nodiscard]] std::string condition_of(const wire::HostStatus& host);

}  // namespace nightjar

#pragma once

#include <string>
#include <vector>

#include "core/requests.pb.h"

namespace nightjar {

// Options that would suit what the job used better than those that it gave, each with its reason. A request within
// reach of the use gets none.
[[nodiscard]] std::vector<std::string> better_request(const Needs& needs, const PeakUse& peak);

}  // namespace nightjar

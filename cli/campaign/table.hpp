#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/campaign.pb.h"

namespace nightjar {

// Reads a table of points as people save them: with commas, semicolons, tabs or bars, a title above the header, and
// empty rows and columns. Throws InputError with the line at fault; adds to `notes` whatever it did not take as
// written.
[[nodiscard]] Factor read_table(std::string_view text, const std::string& origin, std::vector<std::string>& notes);

}  // namespace nightjar

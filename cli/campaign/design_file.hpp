#pragma once

// What --vars reads: a table, YAML, or a line for each variable. Functions throw InputError with the line at fault.

#include <string>
#include <vector>

#include "core/campaign.pb.h"

namespace nightjar {

class Field;

// Both add factors to a design whose `hypercube` is set already.
void read_design_file(std::string text, const std::string& origin, Design& design, std::vector<std::string>& notes);
void read_design(const Field& variables, Design& design);

}  // namespace nightjar

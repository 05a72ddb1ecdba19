#pragma once

#include <string>
#include <vector>

#include "core/submit_options.hpp"

namespace nightjar {

struct Step {
  Draft draft;
  std::vector<Dependency> edges;  // They name steps by their place, from 1, as its feeds do.
};

// The steps, each after those that it depends on. Paths in the file are taken from the context's directory. Throws
// InputError with the line at fault.
[[nodiscard]] std::vector<Step> read_flow(const std::string& text, const std::string& path,
                                          const SubmitContext& context);

}  // namespace nightjar

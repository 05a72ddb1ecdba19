#pragma once

#include <functional>
#include <map>
#include <string>

#include "core/points.hpp"
#include "core/submit_options.hpp"

namespace nightjar {

// Turns drafts into sweeps. It reads a file only once, since that may be a pipe.
class SweepMaker {
 public:
  // `add_factors` stands in for --vars. Throws InputError.
  void make(Draft& draft, const std::function<void(Design&)>& add_factors = {});

 private:
  std::map<std::string, std::string> files_;
};

// Throws InputError for a placeholder that no variable fills, in a template that has yet to be uploaded.
void check_templates(const JobSpec& spec, const Points& points);

}  // namespace nightjar

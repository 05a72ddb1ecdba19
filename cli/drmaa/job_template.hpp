#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "core/submit_options.hpp"

namespace nightjar::drmaa {

// A job's attributes, which become qsub's options. Mistakes throw Error.
class JobTemplate {
 public:
  using Values = std::vector<std::string>;

  [[nodiscard]] static Values attribute_names(bool vectors);

  void set(const std::string& name, Values values, bool is_vector);
  [[nodiscard]] Values get(const std::string& name, bool is_vector) const;

  // The native specification comes first, so that attributes win over it.
  [[nodiscard]] Values words() const;
  // What has no faithful spelling as an option.
  void amend(Draft& draft) const;

 private:
  [[nodiscard]] std::string value(const char* name) const;

  mutable std::mutex mutex_;
  std::map<std::string, Values> attributes_;
};

}  // namespace nightjar::drmaa

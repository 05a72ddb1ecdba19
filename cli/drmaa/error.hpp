#pragma once

#include <stdexcept>
#include <string>

#include "cli/drmaa/drmaa.h"

namespace nightjar::drmaa {

class Error : public std::runtime_error {
 public:
  Error(int code, const std::string& message) : runtime_error(message), code_(code) {}
  [[nodiscard]] int code() const { return code_; }

 private:
  int code_;
};

}  // namespace nightjar::drmaa

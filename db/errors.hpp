#pragma once

#include <stdexcept>

namespace nightjar {

// Any other exception from the database may pass: drop the connection and try again.

// Trying again cannot help.
class UnusableDatabase : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The commit certainly failed, for want of space.
class DiskFull : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace nightjar

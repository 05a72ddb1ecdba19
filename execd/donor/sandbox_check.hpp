#pragma once

#include "wire/accounts.hpp"

namespace nightjar {

struct SandboxTools {
  std::string program;
  Account account;    // The donor account under root, and else the caller's own.
  std::string fault;  // Empty if a trial worked.
};

// `folder` is where tasks' folders are made.
[[nodiscard]] SandboxTools try_sandbox(const std::string& folder);

}  // namespace nightjar

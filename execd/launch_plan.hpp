#pragma once

// Turns a job into what a shepherd runs: its command, its files and Grid Engine's environment.

#include <string>
#include <vector>

#include "core/job.pb.h"
#include "execd/shepherd.pb.h"
#include "wire/accounts.hpp"

namespace nightjar {

struct HostSite {
  std::string host;
  std::string arch;
  std::string cluster_folder;
  std::string program_folder;
};

struct JobToRun {
  JobRecord record;
  std::string script;
  Environment environment;
};

[[nodiscard]] shepherd::Launch plan_launch(const JobToRun& job, const LiveAttempt& attempt, const Account& account,
                                           const HostSite& site);

}  // namespace nightjar

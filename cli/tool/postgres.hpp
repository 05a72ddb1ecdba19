#pragma once

// The private PostgreSQL: the distribution's programs, on a socket inside a folder that only its account can enter.

#include <optional>
#include <string>

#include "cli/tool/parts.hpp"
#include "wire/accounts.hpp"

namespace nightjar {

// From the version that made the cluster's database, if it has one; else from the one preferred, or the newest.
[[nodiscard]] std::string postgres_program(const ClusterFolder& folder, const std::string& name, int preferred = 0);

// `account` is given under root.
void create_database_if_missing(const ClusterFolder& folder, const std::optional<Account>& account);
void start_postgres(Part& postgres, const ClusterFolder& folder, const std::optional<Account>& account);
void stop_postgres(const Part& postgres, const ClusterFolder& folder);

}  // namespace nightjar

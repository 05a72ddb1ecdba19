#pragma once

// Making a cluster's folder safe to use, and taking charge of it.

#include <optional>

#include "wire/accounts.hpp"
#include "wire/cluster_folder.hpp"
#include "wire/posix.hpp"

namespace nightjar {

// Root manages a user's rootless cluster as that user, so that nothing in its folder can direct root. Anyone else is
// refused.
void act_as_owner(const ClusterFolder& folder);

// Under root, the account for schedd and PostgreSQL, created if need be.
[[nodiscard]] std::optional<Account> unprivileged_account();

// Creates what is missing. Throws if the account could not reach the folder, or others could change it.
void prepare_folder(const ClusterFolder& folder, const std::optional<Account>& account);

// Held throughout `up` and `down`, so that they take turns.
[[nodiscard]] Fd lock_management(const ClusterFolder& folder);

}  // namespace nightjar

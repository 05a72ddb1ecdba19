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

// Under root, throws if another account could replace what is at the path, or any folder above it.
void require_roots_own(const std::string& path);

// Under root, that one of Nightjar's own accounts, created if need be.
[[nodiscard]] std::optional<Account> system_account(const char* name);

// Makes the store's folder, for the account that schedd runs as.
void prepare_store(const std::string& path, const std::optional<Account>& account);

// Creates what is missing. Throws if the account could not reach the folder, or others could change it.
void prepare_folder(const ClusterFolder& folder, const std::optional<Account>& account);

// What points a shell at the cluster. The values are shell words.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> cluster_variables(const ClusterFolder& folder);
// The files and links that tools look for under $SGE_ROOT.
void lay_out_sge_root(const ClusterFolder& folder, const std::string& host);

// Held throughout `up` and `down`, so that they take turns.
[[nodiscard]] Fd lock_management(const ClusterFolder& folder);

}  // namespace nightjar

#pragma once

// A backup is a folder: the database as SQL, the stored files, the keys, and the cluster's options, plugins and hooks.

#include <optional>
#include <string>

#include "wire/accounts.hpp"
#include "wire/settings.hpp"

namespace nightjar {

// Into the cluster's own `backups/`, with a link in place of the stored files, which no migration touches.
void back_up_before_migration(const ClusterFolder& folder, const Settings& settings,
                              const std::optional<Account>& account);

class Backup {
 public:
  // Throws InputError unless it is a whole one.
  explicit Backup(std::string path);

  [[nodiscard]] Settings settings() const { return load_settings(ClusterFolder(path_)); }
  // Into a folder that is prepared but has no cluster. Returns the id after which new jobs are numbered.
  std::uint64_t restore(const ClusterFolder& folder, const Settings& settings, const std::optional<Account>& account,
                        bool holds_jobs) const;

 private:
  std::string path_;
  Time taken_;
};

}  // namespace nightjar

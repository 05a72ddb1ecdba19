#include "db/migrate.hpp"

#include <array>
#include <string_view>

#include "core/text.hpp"
#include "db/errors.hpp"
#include "db/session.hpp"

namespace nightjar {

void migrate(Session& session) {
  constexpr auto migrations = std::to_array<std::string_view>({
#include "db/migrations.inc"
  });
  const auto applied = session
                           .run_once(
                               "CREATE SCHEMA IF NOT EXISTS nightjar_data;"
                               "CREATE TABLE IF NOT EXISTS nightjar_data.migrations ("
                               "  version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now());"
                               "SELECT coalesce(max(version), 0) FROM nightjar_data.migrations")[0][0]
                           .as<std::size_t>();
  if (applied > migrations.size()) {
    throw UnusableDatabase(
        formatted("the database has schema version {}, newer than this Nightjar's {}; upgrade Nightjar", applied,
                  migrations.size()));
  }
  for (std::size_t version = applied + 1; version <= migrations.size(); ++version) {
    session.run_once(
        formatted("{}\nINSERT INTO nightjar_data.migrations VALUES ({})", migrations.at(version - 1), version));
  }
}

}  // namespace nightjar

#pragma once

// The database, as the sum of all commits.

#include <optional>

#include "schedd/engine/engine.hpp"

namespace nightjar {

void add_to_store(Changes& stored, const Changes& changes);
// Every job's script has the hash "s", and its environment "e".
void load_engine(const Changes& stored, std::optional<Engine>& engine, Time now);

}  // namespace nightjar

#pragma once

// What goes into a simulation from a cluster's own past, and the figures that come out.

#include "cli/client/connection.hpp"
#include "schedd/simulator/desktops.hpp"
#include "schedd/simulator/simulator.hpp"

namespace nightjar {

// Each task that ran is replayed once, for as long as its last attempt ran. Holds and failures are left out.
[[nodiscard]] Workload read_history(Connection& connection, Time since, std::size_t most_tasks);

// One line of the table, and one key of the JSON.
struct Figure {
  enum class Unit : std::uint8_t { count, seconds, ratio, share };

  std::string key;
  std::string label;
  Unit unit;
  double value;
};

[[nodiscard]] std::vector<Figure> figures_of(const SimulationResult& result);
[[nodiscard]] std::vector<Figure> figures_of(const DesktopResult& result);

}  // namespace nightjar

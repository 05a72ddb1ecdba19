// Writes what this machine is made of as a serialised HostFacts. It is a program of its own so that execd need not keep
// hwloc in memory.

#include <hwloc.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <map>
#include <memory>
#include <numeric>

#include "core/run.pb.h"
#include "wire/posix.hpp"

namespace nightjar {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)>;

void add_topology(HostFacts& facts) {
  hwloc_topology_t loaded = nullptr;
  checked(hwloc_topology_init(&loaded), "hwloc");
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> topology(loaded, hwloc_topology_destroy);
  checked(hwloc_topology_load(loaded), "hwloc");
  // Whoever started the daemons under `taskset` meant that for the tasks too.
  const Bitmap allowed(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  if (hwloc_get_cpubind(loaded, allowed.get(), 0) < 0) hwloc_bitmap_fill(allowed.get());

  facts.set_memory_bytes(hwloc_get_root_obj(loaded)->total_memory);
  facts.set_processors(static_cast<std::uint32_t>(hwloc_get_nbobjs_by_type(loaded, HWLOC_OBJ_PU)));
  const int depth = hwloc_get_type_or_below_depth(loaded, HWLOC_OBJ_CORE);
  std::map<std::uint32_t, std::uint32_t> cores_in_socket;
  for (hwloc_obj_t unit = nullptr; (unit = hwloc_get_next_obj_by_depth(loaded, depth, unit)) != nullptr;) {
    const hwloc_obj* const package = hwloc_get_ancestor_obj_by_type(loaded, HWLOC_OBJ_PACKAGE, unit);
    Core core;
    core.set_socket(package != nullptr ? package->logical_index : 0);
    core.set_number(cores_in_socket[core.socket()]++);
    for (int cpu = -1; (cpu = hwloc_bitmap_next(unit->cpuset, cpu)) >= 0;) {
      if (hwloc_bitmap_isset(allowed.get(), static_cast<unsigned>(cpu)) != 0)
        core.add_processors(static_cast<std::uint32_t>(cpu));
    }
    if (!core.processors().empty()) *facts.add_topology() = core;
    facts.set_cores(facts.cores() + 1);
  }
  facts.set_sockets(static_cast<std::uint32_t>(cores_in_socket.size()));
}

// One core's rate at sorting and at floating-point arithmetic. It goes by CPU time, so other load hardly shows.
double speed_score() {
  constexpr double seconds_at_score_one = 0.0015;
  constexpr int rounds = 5;
  double best = INFINITY;
  volatile double sink = 0;
  for (int round = 0; round < rounds; ++round) {
    const std::clock_t began = std::clock();
    std::vector<double> values(16384);
    double value = 0.3 + 0.1 * round;
    for (double& each : values) each = value = 3.99 * value * (1 - value);
    std::ranges::sort(values);
    sink = sink + std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(),
                                        [](double each) { return std::exp(std::sin(each)); });
    best = std::min(best, static_cast<double>(std::clock() - began) / CLOCKS_PER_SEC);
  }
  return std::max(0.1, std::round(seconds_at_score_one / std::max(best, 1e-5) * 10) / 10);
}

}  // namespace
}  // namespace nightjar

int main() {
  using namespace nightjar;
  try {
    HostFacts facts;
    add_topology(facts);
    facts.set_speed(speed_score());
    write_all(STDOUT_FILENO, facts.SerializeAsString());
    return 0;
  } catch (const std::exception& error) {
    dprintf(STDERR_FILENO, "nightjar-survey: %s\n", error.what());
    return 1;
  }
}

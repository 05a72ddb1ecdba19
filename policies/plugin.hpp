#pragma once

// How orders and placements see the cluster. The built-in ones and plugins use this same interface, which needs only
// the standard library. A strategy only proposes: the engine checks windows, limits and room before anything starts.
//
// A plugin is a shared library that has one of:
//
//   NIGHTJAR_ORDER_PLUGIN(MyOrder)
//   NIGHTJAR_PLACEMENT_PLUGIN(MyPlacement)
//
// It runs inside the scheduler, once for each decision, so it must be quick and must not block.

#include <array>
#include <cstdint>

namespace nightjar {

// A plugin built against another version is refused. Adding a field at the end of a struct does not change it.
inline constexpr int plugin_interface_version = 1;

inline constexpr double overdue_seconds = 2 * 86400;

// A job that has a task ready to start. Times are in seconds.
struct Contender {
  std::uint64_t job;
  std::uint32_t task;  // The one that would start.
  const char* name;
  const char* user;
  const char* project;  // Empty if it has none.
  int priority;
  int priority_gap;  // How far that is below the highest of its owner's ready jobs in this queue.
  std::uint32_t slots;
  double now;
  double submitted;
  double deadline;        // Infinite without -dl.
  double requested_time;  // Zero without a limit.
  double recent_time;     // The mean of its owner's last run times; zero if there are none.

  double job_slots;  // In use now.
  double job_slot_time;
  double user_slots;  // In use now, in this queue.

  // Slot time that decays with the policy's half-life, a little ahead of now so that it counts what has just started.
  double user_usage;
  double user_share;
  double project_usage;
  double project_share;

  double work_seconds;  // The mean of its staged tasks that have succeeded, at speed 1; zero if there are none.
};

// Compared from the left, lowest first. Equal ranks go by job id.
using Rank = std::array<double, 4>;

class Order {
 public:
  virtual ~Order() = default;
  [[nodiscard]] virtual Rank rank(const Contender& job) const = 0;
  // One owner's jobs with equal requests are kept sorted by this, and `rank` sees only the first of them. It is asked
  // again only when that job changes, so their order must not change with time alone.
  [[nodiscard]] virtual Rank rank_among_equals(const Contender& job) const {
    return {-static_cast<double>(job.priority)};
  }
  // For a job without a limit: a guess at its run time, by which backfill may let it pass others. Zero for none. A
  // guess never kills a task, and none passes a job that has waited for `overdue_seconds`.
  [[nodiscard]] virtual double guess_run_time(const Contender& /*job*/) const { return 0; }
};

// A host that has room for the task.
struct Offer {
  const char* host;
  std::uint32_t index;  // Small, and fixed for as long as the Placement lives.
  double slots;
  double free_slots;
  double free_memory_bytes;
  double weight;
  double speed;
  double available_seconds;  // Until a donor's owner is expected back. Infinite for a member.
  double missing_bytes;      // Of the job's files, as far as the scheduler knows.
};

class Placement {
 public:
  virtual ~Placement() = default;
  // The lowest wins.
  [[nodiscard]] virtual double score(const Contender& job, const Offer& offer) const = 0;
  virtual void placed(const Offer& /*offer*/) {}
};

struct PluginEntry {
  int interface_version;
  Order* (*make_order)();
  Placement* (*make_placement)();
};

}  // namespace nightjar

#define NIGHTJAR_PLUGIN_ENTRY(order, placement)     \
  extern "C" __attribute__((visibility("default"))) \
  const nightjar::PluginEntry nightjar_plugin{nightjar::plugin_interface_version, order, placement};
#define NIGHTJAR_ORDER_PLUGIN(Type) NIGHTJAR_PLUGIN_ENTRY([]() -> nightjar::Order* { return new Type; }, nullptr)
#define NIGHTJAR_PLACEMENT_PLUGIN(Type) \
  NIGHTJAR_PLUGIN_ENTRY(nullptr, []() -> nightjar::Placement* { return new Type; })

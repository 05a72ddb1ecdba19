#pragma once

// What the simulated scheduler and hosts share: clocks, chance, connections, and a referee who sees everything.

#include <deque>
#include <memory>
#include <random>

#include "schedd/engine/inputs.hpp"
#include "tests/faults/referee.hpp"
#include "wire/host.pb.h"

namespace nightjar {

// Mistakes made on purpose, to show that the referee would notice.
enum class Sabotage : std::uint8_t {
  none,
  replies_before_commit,
  forgets_receipts,
  orders_before_commit,
  accepts_stale_hellos,
  kills_tasks_with_execd,
  forgets_progress,
  ignores_leases,
  leaves_processes,
  trusts_any_host,
};

struct ToHost {
  HostOrders orders;
  std::optional<wire::Beat> beat;
  bool is_welcome = false;
};

struct ToScheduler {
  std::optional<HostFacts> hello;
  std::vector<AttemptReport> attempts;
  std::optional<wire::Beat> beat;
};

// As with TCP, what arrives is in order, but it may be late, and each end learns by itself that the other has gone.
struct Line {
  std::string host;
  std::uint64_t number = 0;
  std::deque<ToHost> down;
  std::deque<ToScheduler> up;
  bool is_open_at_host = true;
  bool is_open_at_scheduler = true;
  Duration stalled_until{};
};

template <class Item>
Item take_first(std::deque<Item>& items) {
  Item first = std::move(items.front());
  items.pop_front();
  return first;
}

struct World {
  World(unsigned seed, Sabotage mistake) : random(seed), sabotage(mistake) {}

  std::size_t pick(std::size_t choices) { return random() % choices; }
  bool one_in(std::size_t times) { return pick(times) == 0; }
  // Monday 4 January 2027, at noon in UTC, to begin with.
  [[nodiscard]] Time wall() const { return Time{std::chrono::seconds(1'799'064'000)} + now + clock_error; }

  std::minstd_rand random;
  Sabotage sabotage;
  Duration now = std::chrono::seconds(1);
  Duration clock_error{};
  Referee referee{now};
};

}  // namespace nightjar

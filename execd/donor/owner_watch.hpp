#pragma once

#include <atomic>
#include <thread>

#include "core/grid.pb.h"
#include "wire/event_loop.hpp"

namespace nightjar {

struct Observation {
  enum class Kind : std::uint8_t {
    reading,  // What a sensor sees. It has an `objection` for as long as that speaks against work.
    sign,     // A moment's sign of the owner, which is the `objection`.
    locked,
    unlocked,
  };

  Sense sense;
  Kind kind;
  std::string objection;
  std::string reading;
};

using Observer = std::function<void(Observation)>;

// Each runs until it is stopped. The first learns when keys, mice and terminals are used, and never reads from them.
void watch_activity(const std::stop_token& stop, const Observer& observe);
void watch_conditions(const std::stop_token& stop, const std::atomic<double>& max_load, const Observer& observe);

}  // namespace nightjar

#pragma once

#include <map>
#include <string>
#include <vector>

#include "schedd/engine/state.hpp"

namespace nightjar {

// Measures each host's silence, on a clock that is never set. Time in which the scheduler could not have heard the host
// does not count. A new leader starts with a new one.
class Vigil {
 public:
  // How often hosts are to speak, and how long either side waits. Both are zero for a lone host.
  struct Pace {
    Duration beat{};
    Duration patience{};
    bool operator==(const Pace&) const = default;
  };

  struct Findings {
    std::vector<HostId> silent;     // They seem connected, and that must be ended.
    std::vector<HostId> outlasted;  // Their leases have run out.
  };

  [[nodiscard]] static Pace pace_for(const State& state);
  [[nodiscard]] const Pace& pace() const { return pace_; }
  // Says whether the pace has changed.
  bool review_pace(const State& state, Duration now);

  // Connections are numbered as they are made. A hello that was held up on one which its host has since given up would
  // leave out the tasks that it has started on a later one.
  [[nodiscard]] bool is_stale(const std::string& host, std::uint64_t connection) const;
  void greeted(const std::string& host, std::uint64_t connection) { last_connection_[host] = connection; }

  void heard(const State& state, HostId host, Duration now);
  // Once in each beat.
  [[nodiscard]] Findings sweep(const State& state, Duration now);

 private:
  Pace pace_;
  Duration last_sweep_{};
  std::vector<Duration> heard_at_;  // By HostId.
  std::map<std::string, std::uint64_t> last_connection_;
};

}  // namespace nightjar

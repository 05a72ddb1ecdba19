#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "schedd/leader.hpp"
#include "wire/host.pb.h"

namespace nightjar {

// Measures each host's silence, and tells the engine when that has outlasted a lease. Time in which the scheduler could
// not have heard the host does not count.
class Vigil {
 public:
  // `on_silent` is for a host that seems connected, and must end that.
  Vigil(EventLoop& loop, Leader& leader, std::function<void(HostId)> on_silent);

  // How often hosts are to speak, and how long either side waits.
  [[nodiscard]] static wire::Terms pace_for(const State& state);
  void keep_pace(const wire::Terms& pace);
  void heard(HostId host);
  // A new leader starts every count afresh.
  void end();

 private:
  void sweep();

  Leader& leader_;
  std::function<void(HostId)> on_silent_;
  std::unique_ptr<Timer> timer_;
  Duration beat_{};
  Duration patience_{};
  Duration last_sweep_{};
  std::vector<Duration> heard_at_;  // By HostId.
};

}  // namespace nightjar

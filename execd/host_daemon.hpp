#pragma once

#include <optional>

#include "execd/donor/donor.hpp"
#include "execd/held_lease.hpp"
#include "execd/launch_plan.hpp"
#include "execd/log_reader.hpp"
#include "execd/relay.hpp"
#include "execd/sensors.hpp"
#include "execd/shepherd_pool.hpp"
#include "execd/uplink.hpp"

namespace nightjar {

// Carries schedd's orders to the shepherds, and their reports back.
class HostDaemon {
 public:
  HostDaemon(EventLoop& loop, const ClusterFolder& folder, const Settings& settings);

 private:
  [[nodiscard]] wire::HostHello hello();
  void send_beat();
  void take_lease(const wire::Beat& grant, bool is_welcome);
  void carry_out(wire::Orders& orders);
  void heed(const wire::Rejection& rejection);
  void launch(const JobToRun& job, const LiveAttempt& attempt);
  void launch(shepherd::Launch plan);
  void launch_on_donor(const JobToRun& job, const LiveAttempt& attempt);
  void stage(const JobToRun& job, const LiveAttempt& attempt, const Account& account);
  void report(const AttemptReport& report);
  void report(const LiveUsage& usage);

  EventLoop& loop_;
  HostFacts facts_;
  HostSite site_;
  AccountCache accounts_;
  ShepherdPool pool_;
  Uplink uplink_;
  Relay relay_;
  LogReader logs_;
  Sensors sensors_;
  Stager stager_;
  std::optional<Donor> donor_;
  wire::Reports unsent_;
  std::map<AttemptKey, LiveUsage> unsent_usage_;
  std::vector<AttemptReport> after_welcome_;  // The outcomes of chunks, which together could overfill the hello.
  HeldLease lease_;
};

}  // namespace nightjar

#pragma once

#include <map>
#include <memory>
#include <set>

#include "execd/agent.hpp"
#include "execd/launch_plan.hpp"
#include "wire/event_loop.hpp"
#include "wire/host.pb.h"
#include "wire/settings.hpp"

namespace nightjar {

// Connects the agent to the world: to schedd on one side, and to shepherds on the other.
class HostDaemon final : private Agent::Actions {
 public:
  HostDaemon(EventLoop& loop, ClusterFolder folder, Settings settings);

 private:
  void adopt_shepherds();
  void attach(const ShepherdName& name, Fd socket);
  void on_shepherd_gone(const ShepherdName& name);
  void on_accounted_for(const ShepherdName& name);

  void pass_on(const LiveUsage& usage);
  void connect();
  void reconnect_later();
  void carry_out(wire::Orders& orders);
  void launch(const JobToRun& job, const LiveAttempt& attempt);

  ShepherdName start_shepherd() override;
  void instruct(const ShepherdName& name, const shepherd::Instruction& instruction) override;
  void dismiss(const ShepherdName& name) override;
  void report(const AttemptReport& report) override;

  EventLoop& loop_;
  ClusterFolder folder_;
  Settings settings_;
  HostFacts facts_;
  HostSite site_;
  std::string cgroups_;
  AccountCache accounts_;
  Agent agent_{*this};

  std::map<ShepherdName, std::unique_ptr<Link>> shepherds_;
  std::set<ShepherdName> unaccounted_;  // Left by an earlier execd, and not yet heard from.
  std::unique_ptr<Link> schedd_;
  wire::Reports unsent_;
  std::uint64_t epoch_ = 0;
  Duration reconnect_delay_{};
  std::unique_ptr<Timer> reconnect_;
  std::unique_ptr<Timer> trim_pool_;
  std::unique_ptr<Timer> report_load_;
  bool trim_is_set_ = false;
};

}  // namespace nightjar

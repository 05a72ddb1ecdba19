#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>

#include "execd/agent.hpp"
#include "wire/event_loop.hpp"
#include "wire/settings.hpp"

namespace nightjar {

// The agent, with real shepherds.
class ShepherdPool final : private Agent::Actions {
 public:
  struct Listener {
    std::function<void()> on_all_accounted_for;
    std::function<void(const AttemptReport&)> on_report;
    std::function<void(const LiveUsage&)> on_usage;
  };

  ShepherdPool(EventLoop& loop, ClusterFolder folder, const Settings& settings, Listener listener);

  // Takes over those that an earlier execd left.
  void adopt();
  [[nodiscard]] Agent& agent() { return agent_; }
  void trim_later();

 private:
  void attach(const ShepherdName& name, Fd socket);
  void on_gone(const ShepherdName& name);
  void on_accounted_for(const ShepherdName& name);

  ShepherdName start_shepherd() override;
  void instruct(const ShepherdName& name, const shepherd::Instruction& instruction) override;
  void dismiss(const ShepherdName& name) override;
  void report(const AttemptReport& report) override { listener_.on_report(report); }

  EventLoop& loop_;
  ClusterFolder folder_;
  std::string program_;
  std::string scratch_;
  std::string cgroups_;
  Listener listener_;
  Agent agent_{*this};
  std::map<ShepherdName, std::unique_ptr<Link>> shepherds_;
  std::set<ShepherdName> unaccounted_;  // Left by an earlier execd, and not yet heard from.
  std::unique_ptr<Timer> trim_;
  std::unique_ptr<Timer> patience_;
  bool trim_is_set_ = false;
};

}  // namespace nightjar

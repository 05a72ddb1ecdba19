#pragma once

#include "core/courtesy.hpp"
#include "execd/agent.hpp"
#include "execd/donor/owner_watch.hpp"
#include "execd/donor/sandbox_check.hpp"
#include "execd/staging/stager.hpp"

namespace nightjar {

// Keeps a lent machine its owner's. It freezes and evicts tasks and holds them to the caps without asking the
// scheduler, which is only told how much is on offer.
class Donor {
 public:
  Donor(EventLoop& loop, ClusterFolder folder, Settings settings, Agent& agent, Stager& stager,
        std::function<void(const Availability&)> on_change);

  void follow(const DonorTerms& terms);
  [[nodiscard]] const Availability& availability() const { return availability_; }
  [[nodiscard]] const Account& account() const { return tools_.account; }
  [[nodiscard]] shepherd::Sandbox sandbox();

  // After a task has started or been adopted, too.
  void reconsider();
  // Says whether it is time to pass this on to the scheduler.
  bool note_usage(const LiveUsage& usage);
  void check_sandbox();

  [[nodiscard]] wire::Reply answer(const wire::AskDonor& request);

 private:
  struct Task {
    std::optional<bool> yields;  // As its shepherd was last told.
    bool is_evicted = false;
    LiveUsage usage;
    Duration next_report{};
  };

  void observe(const Observation& observation);
  [[nodiscard]] Caps caps();
  [[nodiscard]] Bytes used(std::uint64_t (LiveUsage::*what)() const) const;
  void restrain(const Courtesy::Verdict& verdict);
  void hold_to_caps(const Caps& most);
  void evict(AttemptKey key, const std::string& reason, StopOrder order = {});
  void snooze(Duration span);
  [[nodiscard]] wire::DonorStatus status();

  EventLoop& loop_;
  ClusterFolder folder_;
  Settings settings_;
  Agent& agent_;
  Stager& stager_;
  std::function<void(const Availability&)> on_change_;
  SandboxTools tools_;
  Courtesy courtesy_;
  Duration relaxed_until_{};
  // After its tasks together have passed a cap, it takes fewer for a while.
  std::uint32_t crowded_slots_ = 0;
  Duration crowded_until_{};
  Availability availability_;
  std::map<AttemptKey, Task> tasks_;
  std::map<Sense, Observation> readings_;
  std::map<Sense, Duration> last_signs_;
  std::unique_ptr<Timer> next_verdict_;
  std::unique_ptr<Timer> next_check_;
  std::atomic<double> max_load_ = 1;
  std::jthread activity_;
  std::jthread conditions_;
};

}  // namespace nightjar

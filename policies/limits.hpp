#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "policies/matching.hpp"

namespace nightjar {

// What is in use against each of a policy's limits.
class LimitLedger {
 public:
  // A limit's place in the policy, and the user, project, queue or host that it is counted for.
  using Counter = std::pair<std::size_t, std::string>;

  struct Use {
    const Request& request;
    QueueIndex queue;
    const HostProfile& host;
  };

  struct Headroom {
    Counter counter;
    Amounts most;
    Amounts left;
  };

  void book(const Policy& policy, const Use& use, const Amounts& amounts, int sign);
  // For each limit that applies.
  [[nodiscard]] std::vector<Headroom> headroom(const Policy& policy, const std::vector<WindowClock>& windows,
                                               const Use& use) const;
  [[nodiscard]] const std::map<Counter, Amounts>& in_use() const { return in_use_; }

 private:
  std::map<Counter, Amounts> in_use_;
};

[[nodiscard]] const Amounts& in_force(const Limit& limit, const std::vector<WindowClock>& windows);
[[nodiscard]] bool counts_against(const Policy& policy, const LimitLedger::Counter& counter,
                                  const LimitLedger::Use& use);
// A limit that the request is too large for at all times, even by itself.
[[nodiscard]] std::optional<Refusal> beyond_limits(const Policy& policy, const LimitLedger::Use& use);
[[nodiscard]] Refusal limit_refusal(const Policy& policy, const LimitLedger::Headroom& headroom,
                                    const Appetite& appetite);

}  // namespace nightjar

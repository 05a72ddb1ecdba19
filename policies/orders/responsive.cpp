// Short, narrow work first, with ageing, and with a lean towards those who have used little.

#include <algorithm>
#include <cmath>

#include "policies/plugin.hpp"

namespace nightjar {
namespace {

class Responsive final : public Order {
 public:
  [[nodiscard]] Rank rank(const Contender& job) const override {
    const double priority = -static_cast<double>(job.priority);
    const double wait = job.now - job.submitted;
    if (wait > overdue_seconds) return {priority, 0, job.submitted};
    const double time = guess_run_time(job);
    return {priority, 1, -(wait + head_start) / (time * time * job.slots * std::sqrt(an_hour + job.user_usage))};
  }

  [[nodiscard]] double guess_run_time(const Contender& job) const override {
    const double requested = job.requested_time;
    if (job.recent_time <= 0) return requested > 0 ? requested : an_hour;
    const double recent = std::max(1.0, job.recent_time);
    return requested > 0 ? std::sqrt(requested * recent) : recent;
  }

 private:
  static constexpr double head_start = 60;
  static constexpr double an_hour = 3600;
};

}  // namespace

Order* make_responsive() { return new Responsive; }

}  // namespace nightjar

// Equal shares of the slots: between users, and then between one user's jobs of the highest priority.

#include "policies/plugin.hpp"

namespace nightjar {
namespace {

class TimeSlice final : public Order {
 public:
  [[nodiscard]] Rank rank(const Contender& job) const override {
    return {job.user_slots, static_cast<double>(job.priority_gap), job.job_slots, job.job_slot_time};
  }
  [[nodiscard]] Rank rank_among_equals(const Contender& job) const override {
    // Jobs with as many slots gain slot time at the same rate, so taking that off gives an order that lasts.
    return {-static_cast<double>(job.priority), job.job_slots, job.job_slot_time - job.job_slots * job.now};
  }
};

}  // namespace

Order* make_time_slice() { return new TimeSlice; }

}  // namespace nightjar

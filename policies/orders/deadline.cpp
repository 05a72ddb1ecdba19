// The earliest -dl first. Jobs without one follow, as in fifo.

#include "policies/plugin.hpp"

namespace nightjar {
namespace {

class Deadline final : public Order {
 public:
  [[nodiscard]] Rank rank(const Contender& job) const override { return rank_among_equals(job); }
  [[nodiscard]] Rank rank_among_equals(const Contender& job) const override {
    return {job.deadline, -static_cast<double>(job.priority)};
  }
};

}  // namespace

Order* make_deadline() { return new Deadline; }

}  // namespace nightjar

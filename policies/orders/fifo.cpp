// By priority, and then in order of submission.

#include "policies/plugin.hpp"

namespace nightjar {
namespace {

class Fifo final : public Order {
 public:
  [[nodiscard]] Rank rank(const Contender& job) const override { return rank_among_equals(job); }
};

}  // namespace

Order* make_fifo() { return new Fifo; }

}  // namespace nightjar

#include "policies/order.hpp"

namespace nightjar {
namespace {

class Fifo final : public Order {
 public:
  [[nodiscard]] Rank rank(const Contender& job) const override { return {-static_cast<double>(job.priority)}; }
};

}  // namespace

std::unique_ptr<Order> make_fifo_order() { return std::make_unique<Fifo>(); }

}  // namespace nightjar

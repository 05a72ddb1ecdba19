#include "policies/strategies.hpp"

#include <cmath>
#include <limits>

// A built-in strategy is a file in orders/ or placements/, and a line here.
#define ORDERS(ENTRY)             \
  ENTRY("fifo", fifo)             \
  ENTRY("time-slice", time_slice) \
  ENTRY("fair-share", fair_share) \
  ENTRY("responsive", responsive) \
  ENTRY("deadline", deadline)
#define PLACEMENTS(ENTRY)           \
  ENTRY("pack", pack)               \
  ENTRY("spread", spread)           \
  ENTRY("round-robin", round_robin) \
  ENTRY("fastest", fastest)         \
  ENTRY("hash", hash)               \
  ENTRY("forecast", forecast)

#define DECLARE_ORDER(name, file) Order* make_##file();
#define DECLARE_PLACEMENT(name, file) Placement* make_##file();
#define LIST(name, file) {name, make_##file},

namespace nightjar {

ORDERS(DECLARE_ORDER)
PLACEMENTS(DECLARE_PLACEMENT)

namespace {

constexpr double last = std::numeric_limits<double>::infinity();

template <class Ask>
Rank sound_rank(Ask ask) {
  try {
    Rank rank = ask();
    for (double& part : rank) part = std::isnan(part) ? last : part;
    return rank;
  } catch (...) {
    return {last};
  }
}

class GuardedOrder final : public Order {
 public:
  explicit GuardedOrder(Order* order) : order_(order) {}
  [[nodiscard]] Rank rank(const Contender& job) const override {
    return sound_rank([&] { return order_->rank(job); });
  }
  [[nodiscard]] Rank rank_among_equals(const Contender& job) const override {
    return sound_rank([&] { return order_->rank_among_equals(job); });
  }

  [[nodiscard]] double guess_run_time(const Contender& job) const override {
    const double guess = sound_rank([&] { return Rank{order_->guess_run_time(job)}; })[0];
    return guess > 0 && guess < 1e9 ? guess : 0;
  }

 private:
  std::unique_ptr<Order> order_;
};

class GuardedPlacement final : public Placement {
 public:
  explicit GuardedPlacement(Placement* placement) : placement_(placement) {}
  [[nodiscard]] double score(const Contender& job, const Offer& offer) const override {
    return sound_rank([&] { return Rank{placement_->score(job, offer)}; })[0];
  }
  void placed(const Offer& offer) override {
    sound_rank([&] {
      placement_->placed(offer);
      return Rank{};
    });
  }

 private:
  std::unique_ptr<Placement> placement_;
};

}  // namespace

const std::vector<Strategy<Order>>& built_in_orders() {
  static const std::vector<Strategy<Order>> orders{ORDERS(LIST)};
  return orders;
}

const std::vector<Strategy<Placement>>& built_in_placements() {
  static const std::vector<Strategy<Placement>> placements{PLACEMENTS(LIST)};
  return placements;
}

bool goes_by_host_alone(const Strategy<Placement>& placement) {
  return placement.make == make_pack || placement.make == make_spread || placement.make == make_round_robin ||
         placement.make == make_fastest;
}

std::unique_ptr<Order> instantiate(const Strategy<Order>& order) {
  return std::make_unique<GuardedOrder>(order.make());
}

std::unique_ptr<Placement> instantiate(const Strategy<Placement>& placement) {
  return std::make_unique<GuardedPlacement>(placement.make());
}

}  // namespace nightjar

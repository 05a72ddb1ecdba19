#pragma once

// An order says which waiting job goes next. It only proposes: the engine checks that the job fits.

#include <array>
#include <cstdint>
#include <memory>

namespace nightjar {

struct Contender {
  std::uint64_t job = 0;
  int priority = 0;
};

// Compared from the left, lowest first. Equal ranks go by job id.
using Rank = std::array<double, 4>;

class Order {
 public:
  virtual ~Order() = default;
  [[nodiscard]] virtual Rank rank(const Contender& job) const = 0;
};

[[nodiscard]] std::unique_ptr<Order> make_fifo_order();

}  // namespace nightjar

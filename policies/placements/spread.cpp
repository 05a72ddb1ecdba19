// The host with the largest part of its slots free.

#include "policies/plugin.hpp"

namespace nightjar {
namespace {

class Spread final : public Placement {
 public:
  [[nodiscard]] double score(const Contender& /*job*/, const Offer& offer) const override {
    return -offer.free_slots / offer.slots;
  }
};

}  // namespace

Placement* make_spread() { return new Spread; }

}  // namespace nightjar

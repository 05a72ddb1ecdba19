// The fastest host that has room.

#include "policies/plugin.hpp"

namespace nightjar {
namespace {

class Fastest final : public Placement {
 public:
  [[nodiscard]] double score(const Contender& /*job*/, const Offer& offer) const override { return -offer.speed; }
};

}  // namespace

Placement* make_fastest() { return new Fastest; }

}  // namespace nightjar

// The fullest host that has room, which keeps whole hosts free for wide jobs.

#include "policies/plugin.hpp"

namespace nightjar {
namespace {

class Pack final : public Placement {
 public:
  [[nodiscard]] double score(const Contender& /*job*/, const Offer& offer) const override { return offer.free_slots; }
};

}  // namespace

Placement* make_pack() { return new Pack; }

}  // namespace nightjar

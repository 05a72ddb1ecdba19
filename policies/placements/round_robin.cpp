// Hosts take turns, each as often as its weight says.

#include <algorithm>
#include <vector>

#include "policies/plugin.hpp"

namespace nightjar {
namespace {

class RoundRobin final : public Placement {
 public:
  [[nodiscard]] double score(const Contender& /*job*/, const Offer& offer) const override { return next_turn(offer); }

  void placed(const Offer& offer) override {
    clock_ = next_turn(offer);
    turns_.resize(std::max<std::size_t>(turns_.size(), offer.index + 1));
    turns_[offer.index] = clock_ + 1 / offer.weight;
  }

 private:
  // A host that was full or away does not make up the turns that it missed.
  [[nodiscard]] double next_turn(const Offer& offer) const {
    return offer.index < turns_.size() ? std::max(clock_, turns_[offer.index]) : clock_;
  }

  double clock_ = 0;
  std::vector<double> turns_;
};

}  // namespace

Placement* make_round_robin() { return new RoundRobin; }

}  // namespace nightjar

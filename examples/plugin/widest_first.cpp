// An order plugin: the widest job goes first, which helps a cluster that is mostly for large parallel work.
//
//   c++ -std=c++23 -O2 -shared -fPIC -I/usr/local/include widest_first.cpp -o widest-first.so
//   install -m 644 widest-first.so "$NIGHTJAR_DIR/plugins/"
//
// Then, in the policy file:  queues: {all.q: {order: widest-first}}

#include <nightjar/plugin.hpp>

class WidestFirst final : public nightjar::Order {
 public:
  [[nodiscard]] nightjar::Rank rank(const nightjar::Contender& job) const override {
    return {-static_cast<double>(job.slots), -static_cast<double>(job.priority)};
  }
};

NIGHTJAR_ORDER_PLUGIN(WidestFirst)

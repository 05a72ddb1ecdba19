#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "schedd/engine/state.hpp"

namespace nightjar {

// Soft requests count first, then the most slots, and then the queue's own placement.
using Merit = std::tuple<std::size_t, std::uint32_t, double>;

// The best host for one task after another of a class, without rating every host for each. A host's merit may fall at
// any time, but may rise only when something is placed on it.
class HostRanking {
 public:
  // `rate` gives nothing for a host that cannot take the task. `used` only ever grows.
  template <class Rate>
  [[nodiscard]] std::optional<Piece> best(std::span<const Host* const> open, std::span<const Host* const> used,
                                          Rate rate) {
    const auto add = [&](const Host* host) {
      if (const std::optional<Merit> merit = rate(*host))
        heap_.push_back({*merit, host}), std::ranges::push_heap(heap_, std::less());
    };
    if (!seen_ || used.size() - *seen_ > open.size()) {
      heap_.clear();
      std::ranges::for_each(open, add);
    } else {
      std::ranges::for_each(used.subspan(*seen_), add);
    }
    seen_ = used.size();
    while (!heap_.empty()) {
      std::ranges::pop_heap(heap_, std::less());
      const Entry top = heap_.back();
      heap_.pop_back();
      if (rate(*top.host) == top.merit) return Piece{top.host, std::get<1>(top.merit)};
      add(top.host);
    }
    return std::nullopt;
  }

 private:
  struct Entry {
    Merit merit;
    const Host* host;

    // Of equals, the host that joined first is the best.
    bool operator<(const Entry& other) const { return std::tie(merit, other.host) < std::tie(other.merit, host); }
  };

  std::vector<Entry> heap_;
  std::optional<std::size_t> seen_;
};

}  // namespace nightjar

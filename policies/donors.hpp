#pragma once

// What a policy asks of donors.

#include <optional>
#include <vector>

#include "core/run.pb.h"
#include "core/units.hpp"

namespace nightjar {

class Field;

// A size, or a part of what the host has.
struct Portion {
  Bytes bytes = 0;
  double fraction = 0;

  [[nodiscard]] std::uint64_t of(std::uint64_t whole) const;
};

struct CapRules {
  Portion memory{.fraction = 0.25};
  Bytes disk = Bytes{10} << 30;
  Bytes bytes_per_second = 0;

  [[nodiscard]] Caps on(const HostFacts& host) const;
};

struct DonorRules {
  DonorTerms terms;  // Without the caps, which depend on the host and the time.
  CapRules caps;
  std::vector<std::pair<std::size_t, CapRules>> during;  // The first whose window is open replaces them.

  [[nodiscard]] std::uint64_t most_memory(const HostFacts& host) const;
};

[[nodiscard]] DonorRules read_donor_rules(const Field& body, const std::vector<std::string>& windows);

}  // namespace nightjar

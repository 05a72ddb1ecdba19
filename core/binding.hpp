#pragma once

// -binding: which of a host's cores a task is pinned to.

#include <cstdint>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "core/run.pb.h"

namespace nightjar {

using CorePlace = std::pair<std::uint32_t, std::uint32_t>;  // A socket, and a core in it.

struct Binding {
  enum class Use : std::uint8_t { set, env, pe };  // Pin it; only set SGE_BINDING; only write them in PE_HOSTFILE.

  Use use = Use::set;
  std::uint32_t count = 0;  // Zero for one core a slot.
  std::uint32_t step = 1;
  std::vector<CorePlace> places;  // The first core, or with `is_explicit` all of them.
  bool is_explicit = false;
};

// [set|env|pe] linear:N[:S,C] | striding:N:STEP[:S,C] | explicit:S,C[:S,C...]. Throws InputError.
[[nodiscard]] Binding parse_binding(std::string_view text);

// Within one socket if it can be. None if the free cores do not allow it: as in Grid Engine, the task then runs
// unbound.
[[nodiscard]] std::vector<Core> choose_cores(const Binding& binding, std::uint32_t slots, const HostFacts& host,
                                             const std::set<CorePlace>& taken);

}  // namespace nightjar

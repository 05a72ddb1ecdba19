#pragma once

// The random numbers that a sweep hands to its tasks, each reached without going through those before it.

#include <array>
#include <cstdint>

namespace nightjar {

// The number at that place of the SplitMix64 sequence. Different places never give the same one.
[[nodiscard]] std::uint64_t random_at(std::uint64_t seed, std::uint64_t place);

// Where `place` goes in a shuffle of those below `size`.
[[nodiscard]] std::uint32_t shuffled(std::uint32_t place, std::uint32_t size, std::uint64_t seed);

// The state of Wichmann and Hill's generator of 2006 (doi:10.1016/j.csda.2006.05.019).
using WichmannHillSeeds = std::array<std::uint32_t, 4>;

[[nodiscard]] WichmannHillSeeds first_stream(std::uint64_t seed);
// By the authors' rule for parallel streams, which do not overlap for 2.3e18 draws.
[[nodiscard]] WichmannHillSeeds later_stream(WichmannHillSeeds seeds, std::uint64_t streams);

}  // namespace nightjar

#include "core/seeds.hpp"

#include <bit>

namespace nightjar {
namespace {

constexpr WichmannHillSeeds moduli{2147483579, 2147483543, 2147483423, 2147483123};
constexpr std::array<std::uint64_t, 2> stream_multipliers{46340, 22000};

std::uint64_t mixed(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

}  // namespace

std::uint64_t random_at(std::uint64_t seed, std::uint64_t place) {
  // Mixed first, so that the seeds 1 and 2 give unrelated sequences.
  return mixed(mixed(seed) + (place + 1) * 0x9e3779b97f4a7c15U);
}

// A Feistel network permutes the numbers of so many bits, and is repeated until it lands within the size.
std::uint32_t shuffled(std::uint32_t place, std::uint32_t size, std::uint64_t seed) {
  constexpr std::uint64_t rounds = 8;
  const unsigned half = std::bit_width(size) / 2 + 1;
  const std::uint64_t mask = (std::uint64_t{1} << half) - 1;
  std::uint64_t bits = place;
  do {
    for (std::uint64_t round = 0; round < rounds; ++round)
      bits = (bits & mask) << half | ((bits >> half) ^ (random_at(seed, (bits & mask) * rounds + round) & mask));
  } while (bits >= size);
  return static_cast<std::uint32_t>(bits);
}

WichmannHillSeeds first_stream(std::uint64_t seed) {
  WichmannHillSeeds seeds{};
  for (std::size_t part = 0; part < seeds.size(); ++part)
    seeds.at(part) = static_cast<std::uint32_t>(1 + random_at(~seed, part) % (moduli.at(part) - 1));
  return seeds;
}

WichmannHillSeeds later_stream(WichmannHillSeeds seeds, std::uint64_t streams) {
  for (std::size_t part = 0; part < stream_multipliers.size(); ++part) {
    const std::uint64_t modulus = moduli.at(part);
    std::uint64_t power = stream_multipliers.at(part);
    for (std::uint64_t left = streams; left > 0; left >>= 1U, power = power * power % modulus) {
      if ((left & 1U) != 0) seeds.at(part) = static_cast<std::uint32_t>(seeds.at(part) * power % modulus);
    }
  }
  return seeds;
}

}  // namespace nightjar

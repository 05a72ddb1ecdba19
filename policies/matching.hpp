#pragma once

// Whether a demand suits a host, and how much of it fits.

#include <cstdint>
#include <optional>
#include <string>

#include "core/requests.pb.h"
#include "core/resources.hpp"

namespace nightjar {

inline const std::string default_queue = "all.q";

// What is booked, or there to be booked.
struct Amounts {
  std::int64_t slots = 0;
  Bytes memory = 0;

  Amounts operator+(const Amounts& other) const { return {slots + other.slots, memory + other.memory}; }
  Amounts operator-(const Amounts& other) const { return {slots - other.slots, memory - other.memory}; }
  bool operator==(const Amounts&) const = default;
};

[[nodiscard]] Amounts capacity_of(const HostFacts& host);
[[nodiscard]] Amounts amounts_for(const Demand& demand, std::uint32_t slots);

// The most slots that `room` can give the demand, or 0 if that is under its least.
[[nodiscard]] std::uint32_t slots_within(const Demand& demand, const Amounts& room);
// What `room` lacks, given that the demand does not fit in it.
[[nodiscard]] Refusal shortage(Refusal::Rule rule, const Demand& demand, const Amounts& room);

// Whether one entry of `-q` names this queue, on whichever host.
[[nodiscard]] bool names_queue(const std::string& choice, const std::string& queue);
// Why the host could not run the demand even if it were empty.
[[nodiscard]] std::optional<Refusal> unsuitability(const Demand& demand, const std::string& queue,
                                                   const HostFacts& host);

[[nodiscard]] Refusal make_refusal(Refusal::Rule rule, std::string subject = {}, std::string wanted = {},
                                   std::string available = {});

}  // namespace nightjar

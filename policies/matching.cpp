#include "policies/matching.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace nightjar {
namespace {

bool names_instance(const std::string& choice, const std::string& queue, const std::string& host) {
  const auto at = choice.find('@');
  return names_queue(choice, queue) && (at == std::string::npos || matches_expression(choice.substr(at + 1), host));
}

}  // namespace

Amounts capacity_of(const HostFacts& host) { return {host.slots(), static_cast<Bytes>(host.memory_bytes())}; }

Amounts amounts_for(const Demand& demand, std::uint32_t slots) { return {slots, for_slots(demand.memory, slots)}; }

std::uint32_t slots_within(const Demand& demand, const Amounts& room) {
  std::int64_t slots = std::min<std::int64_t>(demand.max_slots, room.slots);
  if (demand.memory > 0) slots = std::min(slots, room.memory / demand.memory);
  return slots < demand.min_slots ? 0 : static_cast<std::uint32_t>(slots);
}

Refusal shortage(Refusal::Rule rule, const Demand& demand, const Amounts& room) {
  const Amounts wanted = amounts_for(demand, demand.min_slots);
  if (room.slots < wanted.slots) {
    return make_refusal(rule, "slots", std::to_string(wanted.slots),
                        std::to_string(std::max<std::int64_t>(0, room.slots)));
  }
  return make_refusal(rule, "memory", format_bytes(wanted.memory), format_bytes(std::max<Bytes>(0, room.memory)));
}

bool names_queue(const std::string& choice, const std::string& queue) {
  return matches(choice.substr(0, choice.find('@')), queue);
}

std::optional<Refusal> unsuitability(const Demand& demand, const std::string& queue, const HostFacts& host) {
  const auto is_this_instance = [&](const std::string& choice) { return names_instance(choice, queue, host.name()); };
  if (!demand.queues.empty() && std::ranges::none_of(demand.queues, is_this_instance)) {
    return make_refusal(Refusal::ATTRIBUTE, "queue", join(demand.queues, ","), formatted("{}@{}", queue, host.name()));
  }
  for (const auto& [resource, wanted] : demand.attributes) {
    if (!resource->is_met(wanted, host)) {
      return make_refusal(Refusal::ATTRIBUTE, resource->name, wanted, resource->offered(host));
    }
  }
  if (slots_within(demand, capacity_of(host)) == 0) return shortage(Refusal::TOO_LARGE, demand, capacity_of(host));
  return std::nullopt;
}

Refusal make_refusal(Refusal::Rule rule, std::string subject, std::string wanted, std::string available) {
  Refusal refusal;
  refusal.set_rule(rule);
  refusal.set_subject(std::move(subject));
  refusal.set_wanted(std::move(wanted));
  refusal.set_available(std::move(available));
  return refusal;
}

}  // namespace nightjar

#include "policies/limits.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace nightjar {
namespace {

// Whom the limit counts this use against, if it applies at all.
std::optional<std::string> subject_of(const Policy& policy, const Limit& limit, const LimitLedger::Use& use) {
  const Request& request = use.request;
  if (!admits(limit.users, request.user) || !admits(limit.projects, request.project) ||
      (!limit.queues.empty() && !std::ranges::contains(limit.queues, use.queue)) ||
      (!limit.groups.empty() && !use.host.is_in_any(limit.groups))) {
    return std::nullopt;
  }
  switch (limit.per) {
    case Limit::Per::user:
      return request.user;
    case Limit::Per::project:
      return request.project.empty() ? std::nullopt : std::optional(request.project);
    case Limit::Per::queue:
      return policy.queues[use.queue].name;
    case Limit::Per::host:
      return use.host.name();
    default:
      return "";
  }
}

}  // namespace

void LimitLedger::book(const Policy& policy, const Use& use, const Amounts& amounts, int sign) {
  for (std::size_t index = 0; index < policy.limits.size(); ++index) {
    if (auto subject = subject_of(policy, policy.limits[index], use))
      in_use_[{index, std::move(*subject)}].add(amounts, sign);
  }
}

std::vector<LimitLedger::Headroom> LimitLedger::headroom(const Policy& policy, const std::vector<WindowClock>& windows,
                                                         const Use& use) const {
  std::vector<Headroom> found;
  for (std::size_t index = 0; index < policy.limits.size(); ++index) {
    auto subject = subject_of(policy, policy.limits[index], use);
    if (!subject) continue;
    const Amounts& most = in_force(policy.limits[index], windows);
    Headroom& headroom = found.emplace_back(Headroom{{index, std::move(*subject)}, most, most});
    if (const auto used = in_use_.find(headroom.counter); used != in_use_.end()) headroom.left.add(used->second, -1);
  }
  return found;
}

const Amounts& in_force(const Limit& limit, const std::vector<WindowClock>& windows) {
  const auto open =
      std::ranges::find_if(limit.during, [&](const auto& entry) { return windows[entry.first].is_open(); });
  return open == limit.during.end() ? limit.most : open->second;
}

bool counts_against(const Policy& policy, const LimitLedger::Counter& counter, const LimitLedger::Use& use) {
  return subject_of(policy, policy.limits[counter.first], use) == counter.second;
}

std::optional<Refusal> beyond_limits(const Policy& policy, const LimitLedger::Use& use) {
  for (std::size_t index = 0; index < policy.limits.size(); ++index) {
    const Limit& limit = policy.limits[index];
    const Appetite& appetite = limit.goes_by_host() ? use.request.on_one_host : use.request.appetite;
    const auto subject = subject_of(policy, limit, use);
    const auto fits_then = [&](const auto& during) { return appetite.slots_within(during.second) > 0; };
    // A limit of 0 is how an administrator pauses someone's work, which is meant to wait.
    const auto lacking = appetite.lacking_in(limit.most);
    if (subject && lacking && limit.most[*lacking] > 0 && std::ranges::none_of(limit.during, fits_then)) {
      return limit_refusal(policy, {{index, *subject}, limit.most, limit.most}, appetite);
    }
  }
  return std::nullopt;
}

Refusal limit_refusal(const Policy& policy, const LimitLedger::Headroom& headroom, const Appetite& appetite) {
  constexpr std::array subjects{"the user ", "the project ", "the queue ", "the host ", "the cluster"};
  const auto& [limit, subject] = headroom.counter;
  Refusal refusal = shortage(policy, Refusal::LIMIT, appetite, headroom.left, "");
  const std::size_t index = appetite.lacking_in(headroom.left).value_or(Amounts::slots_at);
  refusal.clear_host();
  refusal.set_detail(formatted("the limit of {} for {}{}", policy.quantity_text(index, headroom.most[index]),
                               subjects.at(static_cast<std::size_t>(policy.limits[limit].per)), subject));
  return refusal;
}

}  // namespace nightjar

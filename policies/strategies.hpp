#pragma once

// The orders and placements that a policy can name.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "policies/plugin.hpp"

namespace nightjar {

template <class Kind>
struct Strategy {
  std::string name;
  Kind* (*make)() = nullptr;
};

// The first of each is the default.
[[nodiscard]] const std::vector<Strategy<Order>>& built_in_orders();
// Whether it rates a host alike for every task, and no better for what is placed on others.
[[nodiscard]] bool goes_by_host_alone(const Strategy<Placement>& placement);
[[nodiscard]] const std::vector<Strategy<Placement>>& built_in_placements();

// Nothing if there is no plugin of that name. Throws InputError if there is one that cannot be used.
using PluginFinder = std::function<std::optional<PluginEntry>(const std::string& name)>;

// These make the strategy such that no exception or NaN from a plugin can reach the engine.
[[nodiscard]] std::unique_ptr<Order> instantiate(const Strategy<Order>& order);
[[nodiscard]] std::unique_ptr<Placement> instantiate(const Strategy<Placement>& placement);

}  // namespace nightjar

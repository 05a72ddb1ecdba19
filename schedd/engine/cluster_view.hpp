#pragma once

#include <string>

#include "core/view.pb.h"
#include "schedd/engine/state.hpp"

namespace nightjar {

// Hosts, queues and limits in Grid Engine's terms. Throws InputError if the filter names something unknown.
[[nodiscard]] ClusterView view_cluster(const State& state, const Inspect& request, const std::string& administrator);

[[nodiscard]] HostFacts public_facts(const Host& host);

// The policy as the objects that `qconf` shows.
void add_config_objects(const State& state, const std::string& administrator, ClusterView& view);

inline void add_pair(google::protobuf::RepeatedPtrField<Pair>& pairs, std::string key, std::string value) {
  Pair& pair = *pairs.Add();
  pair.set_key(std::move(key));
  pair.set_value(std::move(value));
}

}  // namespace nightjar

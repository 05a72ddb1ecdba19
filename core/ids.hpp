#pragma once

#include <compare>
#include <cstdint>
#include <utility>

#include "core/run.pb.h"

namespace nightjar {

enum class JobId : std::uint64_t {};
enum class HostId : std::uint32_t {};
enum class UserId : std::uint32_t {};

// A task's number as users see it. A job that is no array has the one task 1.
using TaskNumber = std::uint32_t;

template <class Id>
[[nodiscard]] constexpr auto raw(Id id) {
  return std::to_underlying(id);
}

struct TaskKey {
  JobId job{};
  TaskNumber task = 0;
  auto operator<=>(const TaskKey&) const = default;
};

struct AttemptKey {
  JobId job{};
  TaskNumber task = 0;
  std::uint32_t number = 0;
  auto operator<=>(const AttemptKey&) const = default;
};

[[nodiscard]] inline AttemptKey key_of(const AttemptId& id) { return {JobId{id.job()}, id.task(), id.number()}; }

[[nodiscard]] inline AttemptId id_of(const AttemptKey& key) {
  AttemptId id;
  id.set_job(raw(key.job));
  id.set_task(key.task);
  id.set_number(key.number);
  return id;
}

}  // namespace nightjar

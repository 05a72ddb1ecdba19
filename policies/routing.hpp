#pragma once

// Which queues take a job.

#include <functional>
#include <string>
#include <vector>

#include "policies/matching.hpp"

namespace nightjar {

// The first project that lists the user as a member; empty if there is none.
[[nodiscard]] std::string default_project(const Policy& policy, const std::string& user);

// With `-q`, every queue that it names and that admits the job. Without, the first that admits it, though one that has
// a host for it goes before one that has none. Throws InputError, with each queue's reason, if there is no such queue.
[[nodiscard]] std::vector<QueueIndex> route(const Policy& policy, const Request& request,
                                            const std::function<bool(QueueIndex)>& has_host);

// Whether the job could only ever be cut off there by the closing of the queue's window.
[[nodiscard]] inline bool outlasts_window(const Request& request, const Queue& queue) {
  return queue.longest_stretch && request.demand.runtime > queue.longest_stretch;
}

// The request's own limit on run time, or else the queue's.
[[nodiscard]] inline std::optional<Duration> runtime_limit(const Request& request, const Queue& queue) {
  return request.demand.runtime ? request.demand.runtime : queue.max_runtime;
}

}  // namespace nightjar

#pragma once

// A chunk is several tasks of a sweep that run one after another under one attempt's booking. Each has an attempt and
// an outcome of its own.

#include <functional>

#include "core/run.pb.h"

namespace nightjar {

// Visits the attempt as it would be if each of its tasks were its only one.
void for_each_point(LiveAttempt attempt, const std::function<void(LiveAttempt&)>& visit);

// Visits the outcome of the chunk's first task, and then those of the rest.
void for_each_outcome(const AttemptId& first, Outcome& outcome,
                      const std::function<void(const AttemptId&, Outcome&)>& visit);

}  // namespace nightjar

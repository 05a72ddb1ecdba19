#pragma once

// An attempt on several hosts. Its script starts only once every other host is ready; when any share ends, the others
// are stopped; and it ends, and frees its slots, when they all have. With one host, the share is the attempt.

#include <string>

#include "schedd/engine/state.hpp"

namespace nightjar {

void share_is_ready(State& state, Attempt& attempt, int index);
// These two may end the attempt, which is then gone.
void end_share(State& state, Attempt& attempt, int index, Outcome outcome);
// Its host will say no more of it.
void give_up_share(State& state, Attempt& attempt, int index, std::string cause);

}  // namespace nightjar

#pragma once

// Access tokens, which stand for a user over HTTP.

#include "schedd/engine/state.hpp"

namespace nightjar {

[[nodiscard]] std::string token_id(const AccessToken& token);
// Null unless it is good at that time.
[[nodiscard]] const AccessToken* find_token(const State& state, const std::string& secret_hash, Time now);

// These throw InputError. With no pattern, the caller's own; oldest first.
[[nodiscard]] std::vector<AccessToken> tokens_of(const State& state, const Caller& caller, const std::string& users,
                                                 Time now);
// For the caller. One who came with a sign-in code gives that up for it.
AccessToken add_token(State& state, const Caller& caller, AccessToken token);
void revoke_token(State& state, const Caller& caller, const AccessToken& token);

}  // namespace nightjar

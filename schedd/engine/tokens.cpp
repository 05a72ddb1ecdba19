#include "schedd/engine/tokens.hpp"

#include <boost/algorithm/hex.hpp>

namespace nightjar {
namespace {

constexpr Duration longest_life = std::chrono::days(3660);

void forget(State& state, const AccessToken& token) {
  state.effects.changes.tokens[boost::algorithm::hex(token.secret_hash())].reset();
  state.tokens.erase(std::string(token.secret_hash()));
}

}  // namespace

std::string token_id(const AccessToken& token) {
  return boost::algorithm::hex_lower(token.secret_hash().substr(0, limits::token_id_bytes));
}

const AccessToken* find_token(const State& state, const std::string& secret_hash, Time now) {
  const auto found = state.tokens.find(secret_hash);
  if (found == state.tokens.end() || time_of(found->second.expires_us()) <= now) return nullptr;
  const auto host = state.hosts_by_name.find(found->second.host());
  return host != state.hosts_by_name.end() && state.host(host->second).membership.removed() ? nullptr : &found->second;
}

std::vector<AccessToken> tokens_of(const State& state, const Caller& caller, const std::string& users, Time now) {
  const bool are_own = users.empty() || users == caller.identity.name();
  if (!are_own) caller.require(Role::administrator, "see or revoke the tokens of others");
  std::vector<AccessToken> found;
  for (const auto& [hash, token] : state.tokens) {
    if ((are_own ? UserId{token.uid()} == caller.user() : matches(users, token.user())) &&
        find_token(state, hash, now) != nullptr)
      found.push_back(token);
  }
  std::ranges::sort(found, {}, &AccessToken::created_us);
  return found;
}

AccessToken add_token(State& state, const Caller& caller, AccessToken token) {
  if (token.secret_hash().size() != limits::hash_bytes || state.tokens.contains(token.secret_hash()))
    throw InputError("a token's secret is damaged");
  token.set_host(caller.identity.host());
  if (!caller.token.empty()) {
    const AccessToken& code = state.tokens.at(caller.token);
    token.set_label(code.label());
    token.set_host(code.host());
    token.set_read_only(code.read_only());
    token.set_expires_us(micros(state.now) + code.session_us());
    token.clear_session_us();
  }
  if (token.label().size() > limits::name_bytes || token.label() != printable(token.label()))
    throw InputError("a token's name must be one short line");
  const Time expiry = time_of(token.expires_us());
  if (expiry <= state.now || expiry > state.now + longest_life || token.session_us() < 0 ||
      Duration{token.session_us()} > longest_life)
    throw InputError("a token must expire in the future, and within ten years");
  if (caller.token.empty() && tokens_of(state, caller, "", state.now).size() >= limits::tokens)
    throw InputError(formatted("you have {} tokens, which is the limit; see `nightjar token revoke`", limits::tokens));

  for (auto entry = state.tokens.begin(); entry != state.tokens.end();) {
    const auto& [hash, old] = *entry++;
    if (hash == caller.token || find_token(state, hash, state.now) == nullptr) forget(state, old);
  }
  token.set_uid(caller.identity.uid());
  token.set_user(caller.identity.name());
  token.set_created_us(micros(state.now));
  state.effects.changes.tokens[boost::algorithm::hex(token.secret_hash())] = state.tokens[token.secret_hash()] = token;
  state.log_event("create token", caller.identity.name(), {}, token_id(token));
  return token;
}

void revoke_token(State& state, const Caller& caller, const AccessToken& token) {
  state.log_event("revoke token", caller.identity.name(), {}, formatted("{} of {}", token_id(token), token.user()));
  forget(state, token);
}

}  // namespace nightjar

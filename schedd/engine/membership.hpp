#pragma once

// Which hosts belong to the cluster. All of these throw InputError, having changed nothing.

#include <string>
#include <vector>

#include "schedd/engine/state.hpp"

namespace nightjar {

void add_invitation(State& state, const std::string& actor, Invitation invitation);
// With no hash, all of them. Returns how many.
std::size_t revoke_invitations(State& state, const std::string& actor, const std::string& secret_hash);
// Binds the name to the key. A member that is not connected may be replaced.
void enrol_host(State& state, const std::string& secret_hash, const std::string& name, const std::string& key_hash);

// What a connection has shown.
struct Credential {
  std::string name;
  Membership::Role role = Membership::SCHEDULER;
  std::string key_hash;  // Empty on schedd's own socket, if the host has no key.
  bool is_local = false;
};

// The host is no longer wanted, so it should stop its tasks.
class Revoked : public InputError {
  using InputError::InputError;
};
class NameInUse : public InputError {
  using InputError::InputError;
};
void check_credential(const State& state, const Credential& credential);
void accept_credential(State& state, Host& host, const Credential& credential);

// By a group or a pattern. There must be some.
[[nodiscard]] std::vector<Host*> hosts_named(State& state, const std::string& word);
// `own` is the name of the host that the scheduler runs on.
Notes manage_hosts(State& state, const std::string& actor, const ManageHosts& request, const std::string& own);

}  // namespace nightjar

#pragma once

// Invitations, and the certificates of hosts. Functions that answer a request throw InputError.

#include <memory>
#include <string>

#include "schedd/client.hpp"

namespace nightjar {

void ensure_authority(Leader& leader);
void invite(Leader& leader, const std::shared_ptr<Client>& client, const std::string& key, const wire::Invite& request);
void enrol(Leader& leader, const std::shared_ptr<Client>& client, const wire::Enrol& request);

// A scheduler that stands by answers too, with what its own host needs in order to find the leader.
void answer_knock(Leader& leader, Client& client, const wire::Knock& knock);
// Adds a new certificate once a third of the present one's life is over.
void renew_if_due(const Authority& authority, Duration lifetime, Certified& certified, wire::Orders& orders);

}  // namespace nightjar

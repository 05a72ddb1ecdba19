#pragma once

#include "cli/client/connection.hpp"

namespace nightjar {

// Members that join and report as execd does, each over its own TLS connection. Tasks of a job whose name starts with
// "instant" end at once, and others run until they are stopped. Prints a line whenever all are connected.
void simulate_hosts(const ClusterFolder& folder, std::size_t count, std::uint32_t slots);

struct Crowd {
  uid_t first_user = 0;
  std::size_t users = 1;
  std::size_t connections = 1;  // They are dealt out among the users.
  std::size_t requests = 0;     // Without end, if zero.
  bool lists_too = false;       // Then every other connection lists all jobs, over and over.
  std::vector<std::string> words;
};

// Submits as qsub does, without the cost of its process.
void simulate_users(const ClusterFolder& folder, const Crowd& crowd);

}  // namespace nightjar

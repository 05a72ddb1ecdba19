#pragma once

#include <map>
#include <memory>
#include <optional>

#include "schedd/client.hpp"

namespace nightjar {

// The connections of execds: reports in, and committed orders out.
class HostLinks {
 public:
  explicit HostLinks(Leader& leader) : leader_(leader) {}

  // Returns the host's previous connection, if it still has one, for the caller to close. Throws InputError.
  std::shared_ptr<Client> greet(const std::shared_ptr<Client>& client, const wire::HostHello& hello);
  [[nodiscard]] std::optional<HostId> host_on(const Client& client) const;
  void take_reports(HostId host, const wire::Reports& reports);
  void closed(const Client& client);
  void forget_all();

  void on_committed(const Effects& effects);
  [[nodiscard]] pid_t pid_of(HostId host) const;
  [[nodiscard]] std::optional<HostLoad> load_of(HostId host) const;

 private:
  struct HostLink {
    ClientRef client;
    std::uint64_t first_batch;  // Orders of earlier batches were made before its hello, which has overruled them.
    HostLoad load;
  };

  Leader& leader_;
  std::map<HostId, HostLink> links_;
  std::map<const Client*, HostId> hosts_;
};

}  // namespace nightjar

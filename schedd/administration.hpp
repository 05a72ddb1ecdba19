#pragma once

#include <memory>
#include <string>

#include "schedd/archive.hpp"

namespace nightjar {

// Requests about the policy, its windows and the hosts. They throw InputError.
class Administration {
 public:
  Administration(Leader& leader, Archive& archive) : leader_(leader), archive_(archive) {}

  void apply_policy(const std::shared_ptr<Client>& client, const std::string& key, const wire::ApplyPolicy& request);
  void show_policy(const std::shared_ptr<Client>& client, const wire::ShowPolicy& request);
  void override_window(const std::shared_ptr<Client>& client, const std::string& key,
                       const wire::OverrideWindow& request);
  void expedite(const std::shared_ptr<Client>& client, const std::string& key, const wire::Expedite& request);
  void manage_hosts(const std::shared_ptr<Client>& client, const std::string& key, const ManageHosts& request,
                    const std::string& own_host);
  void book_maintenance(const std::shared_ptr<Client>& client, const std::string& key, const Maintenance& outage);
  void manage_application(const std::shared_ptr<Client>& client, const std::string& key,
                          const ManageApplication& request);
  void cancel_maintenance(const std::shared_ptr<Client>& client, const std::string& key, std::uint32_t id);

 private:
  void put_in_force(const std::shared_ptr<Client>& client, const std::string& key, PolicyVersion version, bool dry_run);
  void answer(const std::shared_ptr<Client>& client, const std::string& key, Notes notes);

  Leader& leader_;
  Archive& archive_;
};

}  // namespace nightjar

#pragma once

#include <memory>

#include "schedd/archive.hpp"

namespace nightjar {

// Requests that only read. They throw InputError.
class Queries {
 public:
  Queries(Leader& leader, Archive& archive) : leader_(leader), archive_(archive) {}

  void list(const std::shared_ptr<Client>& client, const List& request);
  void describe(const std::shared_ptr<Client>& client, const wire::Describe& request);
  void accounting(const std::shared_ptr<Client>& client, const wire::Accounting& request);
  void inspect(const std::shared_ptr<Client>& client, const Inspect& request, const std::string& owner);
  void host_history(const std::shared_ptr<Client>& client, const wire::HostHistory& request);
  void applications(const std::shared_ptr<Client>& client);

 private:
  void list_finished(const std::shared_ptr<Client>& client, const List& request);
  void describe_any(const std::shared_ptr<Client>& client, const JobSelector& selector, bool with_peak);

  Leader& leader_;
  Archive& archive_;
};

}  // namespace nightjar

#pragma once

#include <functional>
#include <memory>
#include <string>

#include "schedd/archive.hpp"

namespace nightjar {

// Requests that change something. Each is carried out once for its key, and answered once that is committed.
class Commands {
 public:
  Commands(Leader& leader, Archive& archive) : leader_(leader), archive_(archive) {}

  // Both throw InputError.
  void submit(const std::shared_ptr<Client>& client, const std::string& key, wire::Submit request);
  void control(const std::shared_ptr<Client>& client, const std::string& key, const Control& request);

 private:
  void admit(const std::shared_ptr<Client>& client, const std::string& key, Submission submission);
  [[nodiscard]] bool answer_from_receipt(const std::shared_ptr<Client>& client, const std::string& key);
  void answer(const std::shared_ptr<Client>& client, const std::string& key, wire::Reply reply);

  Leader& leader_;
  Archive& archive_;
};

}  // namespace nightjar

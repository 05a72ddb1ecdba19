#pragma once

// What a host keeps in order to reach a scheduler over the network: the files of its folder's tls/.

#include <string>
#include <vector>

#include "wire/cluster_folder.hpp"
#include "wire/host.pb.h"

namespace nightjar {

class HostPapers {
 public:
  // Whatever is missing is empty.
  explicit HostPapers(const ClusterFolder& folder);

  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] const std::string& certificate() const { return certificate_; }
  [[nodiscard]] const std::string& authority() const { return authority_; }
  [[nodiscard]] std::vector<std::string> schedulers() const;

  // Both write durably, and throw std::system_error.
  void keep_key(const std::string& key);
  void keep(const wire::Papers& papers);

 private:
  void write(const char* name, std::string& kept, const std::string& content) const;

  std::string folder_;
  std::string key_;
  std::string certificate_;
  std::string authority_;
  std::string schedulers_;
};

}  // namespace nightjar

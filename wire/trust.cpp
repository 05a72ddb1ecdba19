#include "wire/trust.hpp"

#include <sys/stat.h>

namespace nightjar {

std::optional<std::string> why_untrusted(const std::string& file, uid_t owner) {
  for (const std::string& path : {file, file.substr(0, file.rfind('/'))}) {
    struct stat status{};
    if (stat(path.c_str(), &status) < 0) return path + " does not exist";
    if ((status.st_uid != 0 && status.st_uid != owner) || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
      return path + " must belong to the cluster's owner, and be writable by nobody else";
    }
  }
  return std::nullopt;
}

}  // namespace nightjar

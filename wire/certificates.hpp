#pragma once

// Keys and certificates, all in PEM. Functions throw std::runtime_error for what they cannot read.

#include <string>
#include <string_view>
#include <vector>

#include "core/membership.pb.h"
#include "core/units.hpp"

struct x509_st;

namespace nightjar {

struct Certified {
  // A host's certificate is good only for dialling, so no host can pose as the scheduler.
  enum class Kind : std::uint8_t { member, scheduler_host, scheduler, authority, donor };

  std::string name;
  Kind kind = Kind::member;
  std::string public_key;
  Time issued;
  Time expires;
};

[[nodiscard]] std::string sha256(std::string_view bytes);
[[nodiscard]] std::string new_key();
[[nodiscard]] std::string public_key_of(const std::string& key);

[[nodiscard]] Authority new_authority(Time now);
[[nodiscard]] std::string issue_certificate(const Authority& authority, const Certified& subject);
// For HTTPS under those names and addresses, signed by its own key.
[[nodiscard]] std::string web_certificate(const std::vector<std::string>& hosts, const std::string& key, Time now);
// Of any certificate.
[[nodiscard]] Time expiry_of(const std::string& certificate);
// It does not check the signature.
[[nodiscard]] Certified read_certificate(const std::string& certificate);
[[nodiscard]] Certified read_certificate(x509_st* x509);
[[nodiscard]] bool is_issued_by(const Authority& authority, const std::string& certificate);

}  // namespace nightjar

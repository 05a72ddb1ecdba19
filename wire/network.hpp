#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "wire/posix.hpp"

namespace nightjar {

struct Address {
  static constexpr std::uint16_t usual_port = 7464;

  std::string host;  // A name or a number. Empty for every interface.
  std::uint16_t port = usual_port;

  // HOST:PORT, [IPV6]:PORT, HOST or PORT. Throws InputError.
  [[nodiscard]] static Address parse(const std::string& text);
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool is_loopback() const;
  // Where others can reach a listener at this address.
  [[nodiscard]] std::vector<std::string> as_seen_by_others() const;
};

// Throws std::runtime_error.
[[nodiscard]] Fd listen_on(const Address& address);
[[nodiscard]] std::uint16_t port_of(const Fd& listener);
[[nodiscard]] bool is_on_loopback(const Fd& listener);
[[nodiscard]] std::string remote_host_of(const Fd& socket);

}  // namespace nightjar

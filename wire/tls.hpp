#pragma once

// Links over TLS 1.3. Only the cluster's own authority is trusted. Dates are not checked here: the scheduler checks
// them on its own clock, and can then tell a host why it is refused.

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "wire/certificates.hpp"
#include "wire/event_loop.hpp"
#include "wire/network.hpp"

namespace nightjar {

struct Handshake {
  std::unique_ptr<Link> link;      // Null if it failed.
  std::vector<std::string> chain;  // For one who dials with no authority: as the scheduler sent it.
  std::optional<Certified> host;   // For the scheduler, if the host has shown a certificate.
  std::string trouble;
};

class Tls {
 public:
  using Done = std::function<void(Handshake)>;

  // All in PEM. With no authority, nothing is verified. With no certificate, it can only dial.
  Tls(EventLoop& loop, const std::string& authority, const std::string& certificate, const std::string& key);

  // `done` is called later, within the limit, unless the result has been destroyed by then.
  [[nodiscard]] std::shared_ptr<void> dial(const Address& address, Duration limit, Done done) const;
  [[nodiscard]] std::shared_ptr<void> accept(Fd socket, Duration limit, Done done) const;

 private:
  struct Context;
  class Greeting;

  EventLoop* loop_;
  std::shared_ptr<Context> context_;
};

}  // namespace nightjar

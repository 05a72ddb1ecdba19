#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "schedd/leader.hpp"
#include "wire/certificates.hpp"
#include "wire/tls.hpp"

namespace nightjar {

// Takes connections from the network through their handshake, for as long as this scheduler leads.
class Gateway {
 public:
  // `place` must be kept for as long as a peer with no certificate is served, since those are limited in number.
  using OnArrival = std::function<void(std::unique_ptr<Link>, std::optional<Certified>, std::shared_ptr<void> place)>;

  Gateway(EventLoop& loop, Leader& leader, Fd listener, OnArrival on_arrival);

 private:
  struct Place;

  void accept(Fd socket);

  EventLoop& loop_;
  Leader& leader_;
  OnArrival on_arrival_;
  std::string authority_;
  std::optional<Tls> tls_;
  std::map<std::string, std::size_t> strangers_from_;
  std::size_t strangers_ = 0;
  std::map<const Place*, std::shared_ptr<void>> handshakes_;
};

}  // namespace nightjar

#include "schedd/gateway.hpp"

namespace nightjar {
namespace {

constexpr std::size_t most_strangers = 2048;
constexpr std::size_t most_strangers_from_one_address = 128;
constexpr Duration time_for_handshake = std::chrono::seconds(10);

}  // namespace

struct Gateway::Place {
  Gateway& gateway;
  std::string address;

  Place(Gateway& owner, std::string from) : gateway(owner), address(std::move(from)) {
    ++gateway.strangers_;
    ++gateway.strangers_from_[address];
  }
  Place(const Place&) = delete;
  Place& operator=(const Place&) = delete;
  ~Place() {
    --gateway.strangers_;
    if (--gateway.strangers_from_[address] == 0) gateway.strangers_from_.erase(address);
  }
};

Gateway::Gateway(EventLoop& loop, Leader& leader, Fd listener, OnArrival on_arrival)
    : loop_(loop), leader_(leader), on_arrival_(std::move(on_arrival)) {
  loop.accept(std::move(listener), [this](Fd socket) { accept(std::move(socket)); });
}

void Gateway::accept(Fd socket) {
  if (leader_.outage() || !leader_.state().authority) return;
  const auto place = std::make_shared<Place>(*this, remote_host_of(socket));
  if (strangers_ > most_strangers || strangers_from_[place->address] > most_strangers_from_one_address) return;

  const Authority& authority = *leader_.state().authority;
  if (std::exchange(authority_, authority.certificate()) != authority.certificate()) {
    const std::string key = new_key();
    const Certified own{"scheduler", Certified::Kind::scheduler, public_key_of(key), wall_clock(),
                        read_certificate(authority_).expires};
    tls_.emplace(loop_, authority_, issue_certificate(authority, own), key);
  }
  handshakes_[place.get()] = tls_->accept(std::move(socket), time_for_handshake, [this, place](Handshake result) {
    handshakes_.erase(place.get());
    if (!result.link) return;
    on_arrival_(std::move(result.link), result.host, result.host ? nullptr : place);
  });
}

}  // namespace nightjar

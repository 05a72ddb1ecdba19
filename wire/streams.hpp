#pragma once

// Any number of links within one connection. Each may have only so much on its way, so that a large transfer never
// holds up an order that is sent after it.

#include <functional>
#include <memory>

#include "wire/event_loop.hpp"
#include "wire/host.pb.h"

namespace nightjar {

// Destroying it cuts them all, which their handlers hear of later.
class Streams {
 public:
  enum class Side : std::uint8_t { host, scheduler };
  using Sender = std::function<void(wire::Carried)>;
  using Acceptor = std::function<void(const wire::Opening&, std::unique_ptr<Link>)>;

  Streams(EventLoop& loop, Side side, Sender send, Acceptor accept);
  Streams(const Streams&) = delete;
  Streams& operator=(const Streams&) = delete;
  ~Streams();

  [[nodiscard]] std::unique_ptr<Link> open(wire::Opening opening);
  // Handlers that it calls may destroy it.
  void receive(const wire::Carried& piece);

 private:
  struct Carrier;
  struct Stream;
  class End;

  EventLoop& loop_;
  std::uint64_t next_number_;
  Acceptor accept_;
  std::shared_ptr<Carrier> carrier_;
};

}  // namespace nightjar

#pragma once

// Asio behind plain interfaces, so that its headers are compiled once. Only `post` may be called from another thread.

#include <functional>
#include <memory>
#include <string_view>

#include "wire/frame.hpp"
#include "wire/posix.hpp"

namespace nightjar {

// Destroying a link closes it, and none of its handlers is called afterwards. A handler may destroy it.
class Link {
 public:
  struct Handlers {
    std::function<void(std::string_view frame)> on_frame;
    std::function<void()> on_close;
  };

  virtual ~Link() = default;
  // Never blocks or calls a handler.
  virtual void send(const Message& message) = 0;
  [[nodiscard]] virtual std::size_t unsent_bytes() const = 0;
};

// Destroying a timer cancels it.
class Timer {
 public:
  virtual ~Timer() = default;
  // Replaces any earlier setting.
  virtual void set(Duration delay) = 0;
  virtual void cancel() = 0;
};

class EventLoop {
 public:
  EventLoop();
  ~EventLoop();

  // Until `stop`. Exceptions from handlers pass through.
  void run();
  void stop();
  // Runs after the events that are already waiting.
  void post(std::function<void()> work);

  [[nodiscard]] std::unique_ptr<Link> link(Fd socket, Link::Handlers handlers);
  [[nodiscard]] std::unique_ptr<Timer> timer(std::function<void()> on_expiry);
  void accept(Fd listener, std::function<void(Fd)> on_connection);

 private:
  struct Context;
  std::unique_ptr<Context> context_;
};

}  // namespace nightjar

#include "wire/event_loop.hpp"

#include <fcntl.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>

namespace nightjar {
namespace {

namespace asio = boost::asio;
using Protocol = asio::local::stream_protocol;
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<Protocol, Executor>;
using SteadyTimer =
    asio::basic_waitable_timer<std::chrono::steady_clock, asio::wait_traits<std::chrono::steady_clock>, Executor>;
using Error = boost::system::error_code;

// Outlives its Link for as long as an operation is pending.
class Stream : public std::enable_shared_from_this<Stream> {
 public:
  Stream(asio::io_context& io, Fd socket, Link::Handlers handlers)
      : socket_(io, Protocol(), socket.release()), handlers_(std::move(handlers)) {
    socket_.non_blocking(true);
  }

  void read() {
    const auto space = reader_.space();
    socket_.async_read_some(
        asio::buffer(space.data(), space.size()),
        [self = shared_from_this()](Error error, std::size_t count) { self->on_read(error, count); });
  }

  void send(const Message& message) {
    append_frame(waiting_, message);
    if (!writing_.empty()) return;
    Error error;
    waiting_.erase(0, socket_.write_some(asio::buffer(waiting_), error));
    write_waiting();
  }

  [[nodiscard]] std::size_t unsent_bytes() const { return waiting_.size() + writing_.size(); }

  void close() {
    Error ignored;
    std::ignore = socket_.close(ignored);
  }

 private:
  void on_read(Error error, std::size_t count) {
    reader_.arrived(count);
    while (socket_.is_open()) {
      std::optional<std::string_view> frame;
      try {
        frame = reader_.next();
      } catch (const std::length_error&) {
        error = asio::error::message_size;
      }
      if (frame) {
        handlers_.on_frame(*frame);
      } else if (error) {
        close();
        handlers_.on_close();
      } else {
        return read();
      }
    }
  }

  void write_waiting() {
    if (waiting_.empty()) return;
    writing_.swap(waiting_);
    // A failure shows on the reading side too, after whatever the peer sent last.
    asio::async_write(socket_, asio::buffer(writing_), [self = shared_from_this()](Error error, std::size_t) {
      self->writing_ = std::string();
      if (!error) self->write_waiting();
    });
  }

  Socket socket_;
  Link::Handlers handlers_;
  FrameReader reader_;
  std::string waiting_;
  std::string writing_;
};

class StreamLink final : public Link {
 public:
  explicit StreamLink(std::shared_ptr<Stream> stream) : stream_(std::move(stream)) { stream_->read(); }
  ~StreamLink() override { stream_->close(); }
  void send(const Message& message) override { stream_->send(message); }
  [[nodiscard]] std::size_t unsent_bytes() const override { return stream_->unsent_bytes(); }

 private:
  std::shared_ptr<Stream> stream_;
};

class AsioTimer final : public Timer {
 public:
  AsioTimer(asio::io_context& io, std::function<void()> on_expiry) : timer_(io), on_expiry_(std::move(on_expiry)) {}

  void set(Duration delay) override {
    // Asio cannot recall a wait that has already expired, so each setting has a token that its handler checks.
    setting_ = std::make_shared<std::function<void()>>(on_expiry_);
    timer_.expires_after(delay);
    timer_.async_wait([weak = std::weak_ptr(setting_)](Error) {
      if (const auto on_expiry = weak.lock()) (*on_expiry)();
    });
  }

  void cancel() override {
    setting_.reset();
    timer_.cancel();
  }

 private:
  SteadyTimer timer_;
  std::function<void()> on_expiry_;
  std::shared_ptr<std::function<void()>> setting_;
};

class Acceptor : public std::enable_shared_from_this<Acceptor> {
 public:
  Acceptor(asio::io_context& io, Fd listener, std::function<void(Fd)> on_connection)
      : listener_(io, Protocol(), listener.release()), rest_(io), on_connection_(std::move(on_connection)) {}

  void wait() {
    listener_.async_wait(Socket::wait_read, [self = shared_from_this()](Error) { self->accept_all(); });
  }

 private:
  void accept_all() {
    while (Fd socket{accept4(listener_.native_handle(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)}) {
      on_connection_(std::move(socket));
    }
    if (errno == EAGAIN) return wait();
    // Out of descriptors, most likely. Trying again at once would spin.
    rest_.expires_after(std::chrono::milliseconds(50));
    rest_.async_wait([self = shared_from_this()](Error) { self->accept_all(); });
  }

  asio::basic_socket_acceptor<Protocol, Executor> listener_;
  SteadyTimer rest_;
  std::function<void(Fd)> on_connection_;
};

}  // namespace

struct EventLoop::Context {
  asio::io_context io{1};
  asio::executor_work_guard<Executor> keep_running{io.get_executor()};
};

EventLoop::EventLoop() : context_(std::make_unique<Context>()) {}

EventLoop::~EventLoop() = default;

void EventLoop::run() { context_->io.run(); }

void EventLoop::stop() { context_->io.stop(); }

void EventLoop::post(std::function<void()> work) { asio::post(context_->io, std::move(work)); }

std::unique_ptr<Link> EventLoop::link(Fd socket, Link::Handlers handlers) {
  return std::make_unique<StreamLink>(std::make_shared<Stream>(context_->io, std::move(socket), std::move(handlers)));
}

std::unique_ptr<Timer> EventLoop::timer(std::function<void()> on_expiry) {
  return std::make_unique<AsioTimer>(context_->io, std::move(on_expiry));
}

void EventLoop::accept(Fd listener, std::function<void(Fd)> on_connection) {
  std::make_shared<Acceptor>(context_->io, std::move(listener), std::move(on_connection))->wait();
}

}  // namespace nightjar

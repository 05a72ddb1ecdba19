#pragma once

// A browser's connection, with or without TLS. Calls block until a deadline, and throw Hangup.

#include <memory>
#include <stdexcept>
#include <string>

#include "wire/posix.hpp"

struct ssl_ctx_st;
struct ssl_st;

namespace nightjar {

class Hangup : public std::runtime_error {
 public:
  explicit Hangup(bool late) : runtime_error(late ? "too slow" : "the connection closed"), is_late(late) {}
  bool is_late;
};

using WebTls = std::shared_ptr<ssl_ctx_st>;
// Throws std::runtime_error.
[[nodiscard]] WebTls load_web_tls(const std::string& certificate_file, const std::string& key_file);

class Peer {
 public:
  Peer(Fd socket, const WebTls& tls);

  void allow(Duration time) { deadline_ = since_boot() + time; }
  [[nodiscard]] std::size_t receive(void* bytes, std::size_t size);
  [[nodiscard]] std::size_t send(const void* bytes, std::size_t size);
  // Closing with input unread would reset the connection, and the peer might never see the last answer.
  void linger();

  [[nodiscard]] int descriptor() const { return socket_.get(); }

 private:
  [[nodiscard]] bool succeeded(ssize_t result, short wanted);

  Fd socket_;
  std::shared_ptr<ssl_st> tls_;
  Duration deadline_{};
};

}  // namespace nightjar

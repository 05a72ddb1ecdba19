#pragma once

// Beast behind a plain interface. Each connection has a thread of its own, so a handler may block.

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "web/socket.hpp"

namespace nightjar {

class HttpError : public std::runtime_error {
 public:
  HttpError(unsigned code, const std::string& message) : runtime_error(message), status(code) {}
  unsigned status;
};

// One request and its answer, which is sent when the handler returns unless it is long or is flushed.
class Exchange {
 public:
  virtual ~Exchange() = default;

  std::string method;
  std::vector<std::string> path;
  std::map<std::string, std::string> query;

  [[nodiscard]] virtual std::string_view header(std::string_view name) const = 0;
  // Nothing if the request does not say.
  [[nodiscard]] virtual std::optional<std::size_t> body_size() const = 0;
  // It is read only if it is asked for.
  [[nodiscard]] virtual std::string body() = 0;

  // Drops what was written before. Throws Hangup if some of that has left.
  virtual void begin(unsigned status, std::string_view content_type) = 0;
  virtual void set_header(std::string_view name, std::string_view value) = 0;
  virtual void write(std::string_view bytes) = 0;
  virtual void flush() = 0;

  // From then on, the connection is not closed to make room for another until this is answered.
  virtual void vouch() = 0;
  // Readable once the client has gone.
  [[nodiscard]] virtual int departure() const = 0;

  void fail(unsigned status, std::string_view message);
};

using HttpHandler = std::function<void(Exchange&)>;

// Until the client goes, or breaks a limit.
void serve_http(Peer& peer, const HttpHandler& handle, const std::function<void(bool)>& set_vouched);

}  // namespace nightjar

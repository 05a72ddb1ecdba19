#include "web/http.hpp"

#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <boost/url/parse.hpp>

#include "cli/client/json.hpp"
#include "core/text.hpp"

namespace nightjar {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::beast::error_code;
using namespace std::chrono_literals;

constexpr std::uint32_t most_header_bytes = 16U << 10U;
constexpr std::size_t most_body_bytes = 32U << 20U;
constexpr std::size_t chunk_bytes = 256U << 10U;
constexpr Duration time_for_header = 10s;
constexpr Duration time_for_chunk = 30s;

// What Beast wants of a stream.
struct BeastStream {
  Peer& peer;
  std::size_t received = 0;

  template <class Buffers, class... Error>
  std::size_t read_some(const Buffers& buffers, Error&... error) {
    (error.clear(), ...);
    const asio::mutable_buffer first = *asio::buffer_sequence_begin(buffers);
    const std::size_t got = peer.receive(first.data(), first.size());
    return received += got, got;
  }

  template <class Buffers, class... Error>
  std::size_t write_some(const Buffers& buffers, Error&... error) {
    (error.clear(), ...);
    std::string joined(std::min(asio::buffer_size(buffers), chunk_bytes), '\0');
    asio::buffer_copy(asio::buffer(joined), buffers);
    return joined.empty() ? 0 : peer.send(joined.data(), joined.size());
  }
};

class BeastExchange final : public Exchange {
 public:
  BeastExchange(Peer& peer, boost::beast::flat_buffer& buffer, const std::function<void(bool)>& set_vouched)
      : stream_{peer, buffer.size()}, buffer_(buffer), set_vouched_(set_vouched) {
    parser_.header_limit(most_header_bytes);
    parser_.body_limit(most_body_bytes);
  }

  // Says whether the connection can carry another.
  bool run(const HttpHandler& handle) {
    bool is_sound = false;
    try {
      read_header();
      handle(*this);
      is_sound = true;
    } catch (const HttpError& error) {
      fail(error.status, error.what());
    } catch (const Hangup& hangup) {
      if (!hangup.is_late || stream_.received == 0) throw;
      fail(408, "the request came too slowly");
    }
    goes_on_ = is_sound && parser_.is_done() && parser_.get().keep_alive() && is_modern();
    stream_.peer.allow(time_for_chunk);
    if (has_begun_) {
      flush();
      if (is_modern()) asio::write(stream_, http::make_chunk_last());
    } else {
      answer_.keep_alive(goes_on_);
      if (answer_.result_int() != 304 && answer_.result_int() != 204) answer_.content_length(answer_.body().size());
      if (method == "HEAD") answer_.body().clear();
      http::write(stream_, answer_);
    }
    return goes_on_;
  }

  [[nodiscard]] std::string_view header(std::string_view name) const override { return parser_.get()[name]; }

  [[nodiscard]] std::optional<std::size_t> body_size() const override {
    return parser_.chunked() ? std::nullopt : std::optional(parser_.content_length().value_or(0));
  }

  std::string body() override {
    constexpr std::size_t least_bytes_a_second = 100'000;
    if (lower_case(header("Expect")) == "100-continue")
      http::write(stream_, http::response<http::string_body>(http::status::continue_, 11));
    for (const Duration began = since_boot(); !parser_.is_done();) {
      stream_.peer.allow(std::min<Duration>(
          time_for_header, began + time_for_header + 1s * (stream_.received / least_bytes_a_second) - since_boot()));
      if (stream_.received > 2 * most_body_bytes) check(http::error::body_limit);
      error_code error;
      http::read_some(stream_, buffer_, parser_, error);
      check(error);
    }
    return std::move(parser_.get().body());
  }

  void begin(unsigned status, std::string_view content_type) override {
    if (has_begun_) throw Hangup(false);
    answer_ = {};
    answer_.result(status);
    if (!content_type.empty()) set_header("Content-Type", content_type);
    set_header("Cache-Control", "no-store");
    set_header("X-Content-Type-Options", "nosniff");
    set_header("Referrer-Policy", "no-referrer");
    set_header("Cross-Origin-Resource-Policy", "same-origin");
    set_header("Content-Security-Policy",
               "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; object-src 'none'");
  }

  void set_header(std::string_view name, std::string_view value) override { answer_.set(name, value); }

  void write(std::string_view bytes) override {
    if (answer_.body().append(bytes).size() >= chunk_bytes) flush();
  }

  void flush() override {
    stream_.peer.allow(time_for_chunk);
    if (!std::exchange(has_begun_, true)) {
      answer_.chunked(is_modern());
      http::response_serializer<http::string_body> head(answer_);
      http::write_header(stream_, head);
    }
    if (method == "HEAD") throw Hangup(false);
    const std::string bytes = std::exchange(answer_.body(), {});
    if (!bytes.empty())
      is_modern() ? asio::write(stream_, http::make_chunk(asio::buffer(bytes)))
                  : asio::write(stream_, asio::buffer(bytes));
  }

  void vouch() override { set_vouched_(true); }
  [[nodiscard]] int departure() const override { return stream_.peer.descriptor(); }

 private:
  [[nodiscard]] bool is_modern() const { return parser_.get().version() >= 11; }

  static void check(const error_code& error) {
    if (error == http::error::header_limit)
      throw HttpError(431, "a request's header may have at most " + format_bytes(most_header_bytes));
    if (error == http::error::body_limit || error == http::error::buffer_overflow)
      throw HttpError(413, "a request's body may have at most " + format_bytes(most_body_bytes));
    if (error) throw HttpError(400, "this is not HTTP: " + error.message());
  }

  void read_header() {
    stream_.peer.allow(time_for_header);
    error_code error;
    http::read_header(stream_, buffer_, parser_, error);
    check(error);
    method = parser_.get().method_string();
    const auto target = boost::urls::parse_origin_form(parser_.get().target());
    if (!target) throw HttpError(400, "the path is malformed; percent-encode it");
    for (std::string segment : target->segments()) path.push_back(std::move(segment));
    for (const auto& each : target->params(boost::urls::encoding_opts(true))) {
      if (!each.key.empty()) query[each.key] = each.value;
    }
  }

  BeastStream stream_;
  boost::beast::flat_buffer& buffer_;
  const std::function<void(bool)>& set_vouched_;
  http::request_parser<http::string_body> parser_;
  http::response<http::string_body> answer_;
  bool has_begun_ = false;
  bool goes_on_ = false;
};

}  // namespace

void Exchange::fail(unsigned status, std::string_view message) {
  begin(status, "application/json");
  if (status == 401) set_header("WWW-Authenticate", "Bearer");
  if (status == 429 || status == 503) set_header("Retry-After", "1");
  write(formatted("{{\"error\":{}}}\n", json_text(message)));
}

void serve_http(Peer& peer, const HttpHandler& handle, const std::function<void(bool)>& set_vouched) {
  boost::beast::flat_buffer buffer(chunk_bytes);
  buffer.reserve(most_header_bytes);
  for (bool goes_on = true; goes_on; set_vouched(false)) goes_on = BeastExchange(peer, buffer, set_vouched).run(handle);
  peer.linger();
}

}  // namespace nightjar

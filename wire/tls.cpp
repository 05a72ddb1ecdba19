#include "wire/tls.hpp"

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>

#include "wire/asio_link.hpp"
#include "wire/openssl.hpp"

namespace nightjar {

using Tcp = asio::ip::tcp;
using TlsSocket = asio::ssl::stream<asio::basic_stream_socket<Tcp, Executor>>;

struct Tls::Context {
  asio::ssl::context ssl{asio::ssl::context::tlsv13};
  std::shared_ptr<X509> authority;
};

class Tls::Greeting : public std::enable_shared_from_this<Greeting> {
 public:
  Greeting(const Tls& tls, const std::shared_ptr<Done>& done)
      : context_(tls.context_),
        socket_(tls.loop_->context().io, tls.context_->ssl),
        resolver_(socket_.get_executor()),
        deadline_(socket_.get_executor()),
        done_(done) {}

  void dial(const Address& address, Duration limit) {
    set_deadline(limit);
    if (!context_->authority) SSL_set_tlsext_host_name(socket_.native_handle(), "authority");
    AsioError is_name;
    // Resolving takes a thread, where one slow name would hold up the other addresses.
    if (const auto number = asio::ip::make_address(address.host, is_name); !is_name)
      return connect({{number, address.port}});
    resolver_.async_resolve(address.host, std::to_string(address.port),
                            [self = shared_from_this()](AsioError error, const Tcp::resolver::results_type& found) {
                              error ? self->finish(error) : self->connect({found.begin(), found.end()});
                            });
  }

  void accept(Fd socket, Duration limit) {
    set_deadline(limit);
    socket_.lowest_layer().assign(Tcp::v4(), socket.release());
    shake_hands(TlsSocket::server);
  }

 private:
  void set_deadline(Duration limit) {
    deadline_.expires_after(limit);
    deadline_.async_wait([weak = weak_from_this()](AsioError cancelled) {
      if (const auto self = weak.lock(); self && !cancelled) self->finish(asio::error::timed_out);
    });
  }

  void connect(const std::vector<Tcp::endpoint>& endpoints) {
    if (is_over_) return;
    asio::async_connect(socket_.lowest_layer(), endpoints, [self = shared_from_this()](AsioError error, const auto&) {
      error ? self->finish(error) : self->shake_hands(TlsSocket::client);
    });
  }

  void shake_hands(TlsSocket::handshake_type role) {
    AsioError ignored;
    std::ignore = socket_.lowest_layer().set_option(Tcp::no_delay(true), ignored);
    fcntl(socket_.lowest_layer().native_handle(), F_SETFD, FD_CLOEXEC);
    socket_.async_handshake(role, [self = shared_from_this()](AsioError error) { self->finish(error); });
  }

  [[nodiscard]] std::vector<std::string> peers_chain() {
    std::vector<std::string> chain;
    const auto* const others = SSL_get_peer_cert_chain(socket_.native_handle());
    for (int index = 0; index < sk_X509_num(others); ++index)
      chain.push_back(to_pem(PEM_write_bio_X509, sk_X509_value(others, index)));
    return chain;
  }

  void finish(AsioError error) {
    if (std::exchange(is_over_, true)) return;
    const auto done = done_.lock();
    Handshake result;
    if (error || !done) {
      result.trouble = error.message();
      std::ignore = socket_.lowest_layer().close(error);
    } else {
      X509* const shown = SSL_get0_peer_certificate(socket_.native_handle());
      if (!context_->authority) {
        result.chain = peers_chain();
      } else if (SSL_is_server(socket_.native_handle()) != 0 && shown != nullptr) {
        result.host = read_certificate(shown);
      }
      result.link = std::make_unique<AsioLink<TlsSocket>>(std::move(socket_));
    }
    if (done) (*done)(std::move(result));
  }

  std::shared_ptr<Context> context_;
  TlsSocket socket_;
  asio::ip::basic_resolver<Tcp, Executor> resolver_;
  SteadyTimer deadline_;
  std::weak_ptr<Done> done_;
  bool is_over_ = false;
};

Tls::Tls(EventLoop& loop, const std::string& authority, const std::string& certificate, const std::string& key)
    : loop_(&loop), context_(std::make_shared<Context>()) {
  asio::ssl::context& ssl = context_->ssl;
  SSL_CTX_set_num_tickets(ssl.native_handle(), 0);
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(ssl.native_handle()), X509_V_FLAG_NO_CHECK_TIME);
  if (!authority.empty()) {
    context_->authority = from_pem(authority, PEM_read_bio_X509, X509_free);
    X509_STORE_add_cert(SSL_CTX_get_cert_store(ssl.native_handle()), context_->authority.get());
    ssl.set_verify_mode(asio::ssl::verify_peer);
  }
  if (certificate.empty()) return;
  // Certificates are slow to read, so the authority's goes only to a host that names it: one that is joining.
  const auto add_authority = [](SSL* connection, void* own) {
    const bool is_asked = SSL_get_servername(connection, TLSEXT_NAMETYPE_host_name) != nullptr;
    return is_asked ? static_cast<int>(SSL_add1_chain_cert(connection, static_cast<X509*>(own))) : 1;
  };
  SSL_CTX_set_cert_cb(ssl.native_handle(), add_authority, context_->authority.get());
  SSL_CTX_set_mode(ssl.native_handle(), SSL_MODE_NO_AUTO_CHAIN | SSL_MODE_RELEASE_BUFFERS);
  ssl.use_certificate(asio::buffer(certificate), asio::ssl::context::pem);
  ssl.use_private_key(asio::buffer(key), asio::ssl::context::pem);
}

std::shared_ptr<void> Tls::dial(const Address& address, Duration limit, Done done) const {
  const auto wish = std::make_shared<Done>(std::move(done));
  std::make_shared<Greeting>(*this, wish)->dial(address, limit);
  return wish;
}

std::shared_ptr<void> Tls::accept(Fd socket, Duration limit, Done done) const {
  const auto wish = std::make_shared<Done>(std::move(done));
  std::make_shared<Greeting>(*this, wish)->accept(std::move(socket), limit);
  return wish;
}

}  // namespace nightjar

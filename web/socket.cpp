#include "web/socket.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "core/text.hpp"
#include "wire/openssl.hpp"

namespace nightjar {

WebTls load_web_tls(const std::string& certificate_file, const std::string& key_file) {
  const WebTls tls = owned(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX_set_min_proto_version(tls.get(), TLS1_2_VERSION);
  SSL_CTX_set_default_passwd_cb(tls.get(), [](char*, int, int, void*) { return -1; });
  needed(
      SSL_CTX_use_certificate_chain_file(tls.get(), certificate_file.c_str()) == 1 &&
          SSL_CTX_use_PrivateKey_file(tls.get(), key_file.c_str(), SSL_FILETYPE_PEM) == 1 &&
          SSL_CTX_check_private_key(tls.get()) == 1,
      formatted("{} and {} must be a certificate and its key, in PEM and with no password", certificate_file, key_file)
          .c_str());
  return tls;
}

Peer::Peer(Fd socket, const WebTls& tls) : socket_(std::move(socket)) {
  const int on = 1;
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  fcntl(socket_.get(), F_SETFL, O_NONBLOCK);
  if (!tls) return;
  tls_ = owned(SSL_new(tls.get()), SSL_free);
  SSL_set_fd(tls_.get(), socket_.get());
  SSL_set_accept_state(tls_.get());
}

// If not, it has waited until another try is worth making.
bool Peer::succeeded(ssize_t result, short wanted) {
  if (since_boot() > deadline_) throw Hangup(true);
  if (result > 0) return true;
  if (tls_) {
    const int error = SSL_get_error(tls_.get(), static_cast<int>(result));
    ERR_clear_error();
    if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE) throw Hangup(false);
    wanted = error == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
  } else if (result == 0 || (errno != EAGAIN && errno != EINTR)) {
    throw Hangup(false);
  }
  pollfd watched{socket_.get(), wanted, 0};
  poll(&watched, 1, poll_timeout(std::max(Duration{}, deadline_ - since_boot())));
  return false;
}

std::size_t Peer::receive(void* bytes, std::size_t size) {
  for (;;) {
    const ssize_t got = tls_ ? SSL_read(tls_.get(), bytes, static_cast<int>(size)) : read(socket_.get(), bytes, size);
    if (succeeded(got, POLLIN)) return static_cast<std::size_t>(got);
  }
}

std::size_t Peer::send(const void* bytes, std::size_t size) {
  for (;;) {
    const ssize_t sent =
        tls_ ? SSL_write(tls_.get(), bytes, static_cast<int>(size)) : write(socket_.get(), bytes, size);
    if (succeeded(sent, POLLOUT)) return static_cast<std::size_t>(sent);
  }
}

void Peer::linger() {
  if (tls_) SSL_shutdown(tls_.get()), tls_.reset();
  shutdown(socket_.get(), SHUT_WR);
  allow(std::chrono::seconds(2));
  for (std::array<char, 65536> unwanted{};;) std::ignore = receive(unwanted.data(), unwanted.size());
}

}  // namespace nightjar

#include "wire/network.hpp"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <sys/socket.h>

#include <array>
#include <memory>

#include "core/input_error.hpp"
#include "core/text.hpp"

namespace nightjar {
namespace {

constexpr std::size_t most_addresses = 8;

Address in_numbers(const sockaddr* address) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  getnameinfo(address, sizeof(sockaddr_storage), host.data(), host.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  return {host.data(), parse_number<std::uint16_t>(port.data()).value_or(0)};
}

Address end_of(const Fd& socket, int (*get)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  get(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return in_numbers(reinterpret_cast<const sockaddr*>(&address));
}

}  // namespace

Address Address::parse(const std::string& text) {
  const auto colon = text.rfind(':');
  const bool has_port = colon != std::string::npos && (text.find(':') == colon || text[colon - 1] == ']');
  Address address{is_digits(text) ? "" : has_port ? text.substr(0, colon) : text};
  if (address.host.starts_with('[') && address.host.ends_with(']'))
    address.host = address.host.substr(1, address.host.size() - 2);
  const auto port =
      has_port || is_digits(text) ? parse_number<std::uint16_t>(text.substr(has_port ? colon + 1 : 0)) : usual_port;
  std::string letters = address.host;
  std::erase(letters, ':');
  if (text.empty() || !port || (!letters.empty() && !is_plain_word(letters)))
    throw InputError(cited(text) + " is not an address such as 0.0.0.0:7464 or head.example.org:7464");
  address.port = *port;
  return address;
}

std::string Address::text() const {
  return !host.contains(':') ? formatted("{}:{}", host, port) : formatted("[{}]:{}", host, port);
}

bool Address::is_loopback() const { return host.starts_with("127.") || host == "::1" || host == "localhost"; }

std::vector<std::string> Address::as_seen_by_others() const {
  if (!host.empty() && host != "0.0.0.0" && host != "::") return {text()};
  std::vector<std::string> found{Address{host_name(), port}.text()};
  ifaddrs* first = nullptr;
  checked(getifaddrs(&first), "getifaddrs");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> all(first, freeifaddrs);
  for (const ifaddrs* each = first; each != nullptr && found.size() < most_addresses; each = each->ifa_next) {
    const int family = each->ifa_addr != nullptr && (each->ifa_flags & IFF_UP) != 0 ? each->ifa_addr->sa_family : 0;
    if (family != AF_INET && (family != AF_INET6 || host != "::")) continue;
    const Address address{in_numbers(each->ifa_addr).host, port};
    if (!address.host.contains('%')) found.push_back(address.text());
  }
  return found;
}

Fd listen_on(const Address& address) {
  const std::string what = "cannot listen on " + address.text();
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const char* const host = address.host.empty() ? "0.0.0.0" : address.host.c_str();
  if (const int error = getaddrinfo(host, std::to_string(address.port).c_str(), &wanted, &first); error != 0)
    throw std::runtime_error(what + ": " + gai_strerror(error));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> found(first, freeaddrinfo);
  Fd listener(checked(socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), what));
  const int on = 1;
  setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  checked(bind(listener.get(), found->ai_addr, found->ai_addrlen), what);
  checked(listen(listener.get(), SOMAXCONN), what);
  return listener;
}

std::uint16_t port_of(const Fd& listener) { return end_of(listener, getsockname).port; }

bool is_on_loopback(const Fd& listener) { return end_of(listener, getsockname).is_loopback(); }

std::string remote_host_of(const Fd& socket) { return end_of(socket, getpeername).host; }

}  // namespace nightjar

#include "web/site.hpp"

#include "web/listener.hpp"
#include "web/router.hpp"
#include "wire/certificates.hpp"
#include "wire/network.hpp"

namespace nightjar {
namespace {

WebTls tls_for(const ClusterFolder& folder, const Address& address) {
  if (!file_exists(folder.web_certificate())) {
    std::vector<std::string> hosts{host_name()};
    for (const std::string& each : address.as_seen_by_others()) hosts.push_back(Address::parse(each).host);
    const std::string key = read_file(folder.web_key()).value_or(new_key());
    replace_file(folder.web_key(), key, 0600);
    replace_file(folder.web_certificate(), web_certificate(hosts, key, wall_clock()), 0644);
  }
  return load_web_tls(folder.web_certificate(), folder.web_key());
}

}  // namespace

struct WebSite::Parts {
  Fd socket;
  WebTls tls;
  std::shared_ptr<Router> router;
  std::optional<WebListener> listener;
};

WebSite::WebSite(const ClusterFolder& folder, const Settings& settings, PluginFinder plugins)
    : parts_(std::make_unique<Parts>()) {
  const Address address = Address::parse(settings.http);
  parts_->socket = listen_on(address);
  if (!is_on_loopback(parts_->socket)) parts_->tls = tls_for(folder, address);
  parts_->router = std::make_shared<Router>(folder, std::move(plugins));
  url_ = (parts_->tls ? "https://" : "http://") + address.as_seen_by_others().front();
}

WebSite::~WebSite() = default;

void WebSite::open() {
  parts_->listener.emplace(std::move(parts_->socket), parts_->tls, std::bind_front(&Router::handle, parts_->router));
}

}  // namespace nightjar

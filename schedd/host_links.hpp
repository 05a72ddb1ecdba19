#pragma once

#include <map>
#include <memory>
#include <optional>

#include "schedd/client.hpp"
#include "schedd/engine/vigil.hpp"
#include "wire/streams.hpp"

namespace nightjar {

// The connections of execds: reports in, and committed orders out.
class HostLinks {
 public:
  using OnRelayed = std::function<void(std::unique_ptr<Link>, Origin)>;

  HostLinks(EventLoop& loop, Leader& leader, DropClient drop, OnRelayed on_relayed);

  // From then on the client's frames come here. Throws InputError.
  void greet(const std::shared_ptr<Client>& client, wire::HostHello& hello);
  void closed(const Client& client);
  void forget_all();

  void on_committed(const Effects& effects);
  // Null unless the host is connected.
  [[nodiscard]] std::unique_ptr<Link> open_stream(HostId host, wire::Opening opening);
  [[nodiscard]] std::uint32_t pid_of(HostId host) const;

 private:
  struct HostLink {
    ClientRef client;
    std::uint64_t first_batch = 0;  // Orders of earlier batches were made before its hello, which has overruled them.
    std::uint32_t pid = 0;
    std::unique_ptr<Streams> streams;
  };

  void check_hello(const Client& client, const Credential& credential, const HostFacts& facts);
  void take_reports(HostId host, std::string_view frame);
  void answer_beat(HostId host, wire::Beat beat);
  [[nodiscard]] wire::Beat grant(HostId host, wire::Beat beat);
  void sweep();
  void review_terms(const Changes& changes);
  void add_terms(HostId host, wire::Orders& orders) const;
  void renew_certificate(Client& client, wire::Orders& orders) const;
  void send(HostId host, wire::Orders& orders);
  void send(HostId host, const HostOrders& orders);
  void drop(HostId host);

  EventLoop& loop_;
  Leader& leader_;
  DropClient drop_;
  OnRelayed on_relayed_;
  Vigil vigil_;
  std::unique_ptr<Timer> sweep_ = loop_.timer([this] { sweep(); });
  std::map<HostId, HostLink> links_;
  std::map<const Client*, HostId> hosts_;
  std::map<HostId, wire::Beat> unwelcomed_;
  bool has_terms_ = false;
  std::vector<std::string> schedulers_;
};

// What a host is told when its knock or hello is refused.
[[nodiscard]] wire::Orders rejection_for(const InputError& error);

}  // namespace nightjar

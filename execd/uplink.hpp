#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "wire/host_papers.hpp"
#include "wire/settings.hpp"
#include "wire/streams.hpp"
#include "wire/tls.hpp"

namespace nightjar {

// execd's one connection, to whichever scheduler leads. While it has none, or the leader has gone quiet, it knocks at
// all that it knows.
class Uplink {
 public:
  struct Listener {
    std::function<wire::HostHello()> hello;
    std::function<void(wire::Orders&)> on_orders;
    std::function<void()> on_beat_due;
    std::function<void()> on_change;  // Of `is_remote`.
    Streams::Acceptor on_stream;
  };

  Uplink(EventLoop& loop, ClusterFolder folder, Settings settings, Listener listener);

  void start();
  // Dropped if there is no connection.
  void send(const wire::Reports& reports);
  // Null unless a scheduler has accepted the hello.
  [[nodiscard]] Streams* streams() { return streams_.get(); }
  [[nodiscard]] bool has_beat() const { return streams_ && terms_.beat_us() > 0; }
  [[nodiscard]] bool is_remote() const { return streams_ && !scheduler_.empty(); }
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

 private:
  struct Approach {
    std::shared_ptr<void> dialling;
    std::unique_ptr<Link> link;
    Duration give_up_at{};
  };

  void search();
  void search_later();
  // An empty address is this host's own scheduler.
  void approach(const std::string& address);
  void knock(const std::string& address, std::unique_ptr<Link> link);
  void on_answer(const std::string& address, std::string_view frame);
  void on_orders(std::string_view frame);
  void keep(const wire::Orders& orders);
  void beat();
  void lose(const std::string& reason);
  void note_trouble(const std::string& address, const std::string& reason);
  [[nodiscard]] bool is_quiet() const;

  EventLoop& loop_;
  ClusterFolder folder_;
  Settings settings_;
  Listener listener_;
  HostPapers papers_;
  std::optional<Tls> tls_;

  std::map<std::string, Approach> approaches_;
  std::unique_ptr<Timer> search_;
  Duration search_delay_{};
  std::map<std::string, std::string> troubles_;  // By address, so that each is logged once.
  std::string trouble_ = "it has not been reached yet";

  std::string scheduler_;
  std::unique_ptr<Link> link_;
  std::unique_ptr<Streams> streams_;
  std::uint64_t epoch_ = 0;
  wire::Terms terms_;
  Duration heard_at_{};
  std::unique_ptr<Timer> beat_;
};

}  // namespace nightjar

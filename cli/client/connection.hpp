#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "wire/client.pb.h"
#include "wire/cluster_folder.hpp"
#include "wire/frame.hpp"

namespace nightjar {

class Unreachable : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Interrupted : public std::runtime_error {
 public:
  explicit Interrupted(bool may_have_acted)
      : runtime_error(may_have_acted ? "interrupted; the request may have been carried out: check with qstat"
                                     : "interrupted") {}
};

// A line to the scheduler that leads, which rides out its restarts and follows a takeover.
class Connection {
 public:
  static constexpr Duration usual_patience = std::chrono::seconds(30);

  explicit Connection(ClusterFolder folder, Duration patience = usual_patience)
      : folder_(std::move(folder)), patience_(patience) {}

  // Asks until there is an answer or patience runs out; a request that changes something counts once however often it
  // is sent. Throws InputError for a refusal, Unreachable, and Interrupted once `interrupt` is readable.
  wire::Reply ask(wire::Request request, int interrupt = -1);

  // From then on it asks as the token's user.
  void use_token(std::string token) { token_ = std::move(token); }
  void set_patience(Duration patience) { patience_ = patience; }
  [[nodiscard]] const ClusterFolder& folder() const { return folder_; }

  // After an Attach has been answered.
  [[nodiscard]] BlockingChannel take_channel() { return std::exchange(channel_, std::nullopt).value(); }

 private:
  [[nodiscard]] bool open();
  [[nodiscard]] BlockingChannel::Result await(wire::Reply& reply, std::optional<Duration> limit, int interrupt);
  // Nothing, with `trouble_` set, if it is worth trying again.
  std::optional<wire::Reply> try_once(const wire::Request& request, std::optional<Duration> limit, int interrupt);
  [[noreturn]] void give_up(const std::string& reason) const;

  ClusterFolder folder_;
  Duration patience_;
  std::string token_;
  std::optional<BlockingChannel> channel_;
  bool is_relayed_ = false;
  std::string trouble_;
  bool may_have_acted_ = false;
};

}  // namespace nightjar

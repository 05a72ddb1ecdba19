#pragma once

#include <functional>

#include "schedd/engine/engine.hpp"
#include "schedd/engine/vigil.hpp"
#include "tests/faults/world.hpp"

namespace nightjar {

// The real Engine and Vigil, with models of what Leader and HostLinks do around them.
class ModelScheduler {
 public:
  using Act = std::function<std::string(Engine&)>;
  using OnReply = std::function<void(const std::string&)>;

  explicit ModelScheduler(World& world) : world_(world) { start(); }

  [[nodiscard]] bool is_up() const { return engine_.has_value(); }
  [[nodiscard]] const State& state() const { return engine_->state(); }
  [[nodiscard]] const Changes& stored() const { return stored_; }
  [[nodiscard]] const std::vector<std::shared_ptr<Line>>& lines() const { return lines_; }

  void start();
  // A commit that is under way may or may not have happened.
  void crash();
  [[nodiscard]] std::shared_ptr<Line> accept(const std::string& host);
  // The reply comes after the commit, or never.
  void request(UserId user, const std::string& key, const Act& act, OnReply on_reply);
  // Takes one message, or begins or ends one commit, if there is any to.
  bool work();
  // Once a second.
  void tick();

 private:
  struct HostLink {
    std::shared_ptr<Line> line;
    std::uint64_t first_batch = 0;
    std::optional<wire::Beat> welcome;
  };

  struct Commit {
    Effects effects;
    std::vector<std::function<void()>> actions;
  };

  void receive(const std::shared_ptr<Line>& line);
  void greet(const std::shared_ptr<Line>& line, const ToScheduler& hello);
  [[nodiscard]] wire::Beat grant(HostId host, wire::Beat beat);
  void close(const std::shared_ptr<Line>& line);
  void store(Changes changes);
  void finish_commit();
  void send_orders(const Effects& effects);

  World& world_;
  Changes stored_;
  std::optional<Engine> engine_;
  Vigil vigil_;
  std::vector<std::shared_ptr<Line>> lines_;
  std::map<HostId, HostLink> links_;
  std::uint64_t arrivals_ = 0;
  std::vector<std::function<void()>> waiting_;
  std::optional<Commit> commit_;
  bool wants_commit_ = false;
};

}  // namespace nightjar

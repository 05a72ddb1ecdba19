#pragma once

#include "tests/faults/model_host.hpp"
#include "tests/faults/model_scheduler.hpp"

namespace nightjar {

// Users, an administrator and every kind of fault, in an order that follows from the seed alone.
class Scenario {
 public:
  Scenario(unsigned seed, Sabotage sabotage, bool keeps_log);

  // Throws BrokenPromise.
  void run();
  [[nodiscard]] const std::string& log() const { return world_.referee.log; }

 private:
  // A command, which asks again under the same key until it is answered or gives up.
  struct Errand {
    UserId user{};
    Duration began{};
    ModelScheduler::Act act;
    ModelScheduler::OnReply on_reply;
  };

  struct Site {
    Site(World& world, const std::string& name) : host(world, name) {}

    ModelHost host;
    Duration cut_off_until{};
  };

  bool work();
  void tick();
  void break_something();
  void disturb(Line& line);
  void do_something();
  void begin(const std::string& user, ModelScheduler::Act act, ModelScheduler::OnReply on_reply = {});
  void ask(const std::string& key);
  void submit(const std::string& user);
  void control(const std::string& user, Control::Verb verb, const std::string& jobs);
  void change_policy();
  void drain();
  std::string one_of(const std::vector<std::string>& choices) { return choices[world_.pick(choices.size())]; }

  World world_;
  ModelScheduler scheduler_{world_};
  std::deque<Site> sites_;
  std::vector<std::size_t> faults_;  // Each seed has only some kinds, so that rare combinations come up.
  std::map<std::string, Errand> errands_;
  int keys_ = 0;
  Duration jumped_at_{};
  Duration calm_from_ = Duration::max();
};

}  // namespace nightjar

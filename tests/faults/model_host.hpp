#pragma once

#include "execd/agent.hpp"
#include "execd/held_lease.hpp"
#include "tests/faults/world.hpp"

namespace nightjar {

// execd's real Agent and HeldLease, with models of its connection and of its shepherds.
class ModelHost : private Agent::Actions {
 public:
  ModelHost(World& world, const std::string& name);

  [[nodiscard]] const std::string& name() const { return facts_.name(); }
  [[nodiscard]] bool wants_line() const { return execd_ && !line_ && heard_at_ < world_.now; }
  [[nodiscard]] bool is_in_touch() const { return execd_ && is_welcome_; }
  [[nodiscard]] bool has_rebooted() const { return has_rebooted_; }
  // When it last said something that was answered.
  [[nodiscard]] Duration answered_at() const { return answered_at_; }
  void say_hello(std::shared_ptr<Line> line);
  // Takes or passes on one message, if it has any.
  bool work();
  // Once a second.
  void tick();
  void end_a_script();

  void start_execd();
  void kill_execd();
  void kill_a_shepherd();
  void reboot();
  void hang_up();
  void stall_line(Duration until);
  void claim_success(AttemptKey attempt);

 private:
  struct Shepherd {
    struct Task {
      shepherd::Launch launch;
      Duration lease_until = Duration::max();
      bool is_suspended = false;
      bool is_frozen = false;
    };

    bool is_alive = true;
    shepherd::Record record;
    std::optional<Task> task;
    std::deque<shepherd::Instruction> inbox;
    std::size_t told_lately = 0;
    std::deque<shepherd::Record> outbox;
  };

  struct Execd {
    Agent agent;
    HeldLease lease;
  };

  ShepherdName start_shepherd() override;
  void instruct(const ShepherdName& name, const shepherd::Instruction& instruction) override;
  void dismiss(const ShepherdName& name) override;
  void report(const AttemptReport& report) override;

  void carry_out(const ToHost& message);
  void obey(Shepherd& shepherd, const shepherd::Instruction& instruction);
  void restrain(Shepherd& shepherd);
  void finish(Shepherd& shepherd, Outcome outcome);
  void die(Shepherd& shepherd);
  void send(ToScheduler message);

  World& world_;
  HostFacts facts_;
  std::optional<Execd> execd_;
  std::shared_ptr<Line> line_;
  bool is_welcome_ = false;
  Duration heard_at_{};
  Duration answered_at_{};
  std::map<ShepherdName, Shepherd> shepherds_;
  int names_ = 0;
  bool has_rebooted_ = false;  // Since it was last welcomed.
};

}  // namespace nightjar

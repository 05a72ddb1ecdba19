#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/grid.pb.h"
#include "core/units.hpp"

namespace nightjar {

// As the policy file spells it.
[[nodiscard]] std::string sense_name(Sense sense);

// When a donor may work: a state machine that does no I/O, which execd and the simulator both drive. Times are on any
// one clock that is never set.
class Courtesy {
 public:
  struct Verdict {
    std::uint32_t slots = 0;  // How many tasks may run. The rest are frozen.
    bool evicts = false;
    std::string reason;                      // Why there are not more.
    Duration lasts_until = Duration::max();  // Unless something happens.
  };

  // What went before is unknown, so the owner is taken to have just left.
  Courtesy(std::uint32_t slots, Duration now) : slots_(slots), last_sign_(now) {}

  void follow(const DonorTerms& terms) { terms_ = terms; }
  [[nodiscard]] const std::optional<DonorTerms>& terms() const { return terms_; }
  [[nodiscard]] bool heeds(Sense sense) const;

  // A moment's sign of the owner, such as a key.
  void notice(Sense sense, std::string what, Duration now);
  // A lasting one, or a sense that is blind. Empty once it is over.
  void set_condition(Sense sense, std::string what, Duration now);
  // An owner who locks the screen has left, so there is less to wait for.
  void set_locked(bool locked) { is_locked_ = locked; }
  // Ending it early skips the slow return.
  void snooze(Duration until, Duration now);
  [[nodiscard]] Duration snoozed_until() const { return snoozed_until_; }

  [[nodiscard]] Verdict judge(Duration now);

 private:
  [[nodiscard]] Duration wait_for_idleness() const;
  [[nodiscard]] Verdict closed(std::string reason, bool at_once, Duration until, Duration now);
  [[nodiscard]] Verdict opening(Duration since, Duration now);

  std::uint32_t slots_;
  std::optional<DonorTerms> terms_;
  std::map<Sense, std::string> conditions_;
  Duration last_sign_;
  std::string last_sign_text_ = "it has only just started";
  bool is_locked_ = false;
  bool was_stopped_by_need_ = false;  // The last sign was one that even `nice` heeds.
  Duration snoozed_until_ = Duration::min();
  std::optional<Duration> closed_since_;
  std::optional<Duration> open_since_;
  int false_starts_ = 0;
};

}  // namespace nightjar

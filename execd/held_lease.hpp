#pragma once

#include <optional>

#include "core/units.hpp"
#include "wire/host.pb.h"

namespace nightjar {

// A host's side of its lease. Times are on its clock since boot.
class HeldLease {
 public:
  enum class Duty : std::uint8_t { none, tell_shepherds, tell_shepherds_and_beat };

  // Zero if there is no lease.
  [[nodiscard]] Duration until() const { return until_; }
  [[nodiscard]] wire::Beat beat(Duration now) const;
  void note_new_connection() { told_until_.reset(); }
  [[nodiscard]] Duty take(const wire::Beat& grant, bool is_welcome);

 private:
  Duration until_{};
  // As the shepherds were last told. Nothing until this connection's orders have been reconciled.
  std::optional<Duration> told_until_;
  std::optional<Duration> told_lease_;
};

}  // namespace nightjar

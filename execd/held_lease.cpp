#include "execd/held_lease.hpp"

namespace nightjar {

wire::Beat HeldLease::beat(Duration now) const {
  wire::Beat beat;
  beat.set_sent_us(now.count());
  if (told_lease_) beat.set_lease_us(told_lease_->count());
  return beat;
}

// A lease thaws what it froze. So the welcome's is only for new tasks: orders to kill old ones may yet follow it.
HeldLease::Duty HeldLease::take(const wire::Beat& grant, bool is_welcome) {
  const Duration lease{grant.lease_us()};
  until_ = lease == Duration{} ? Duration{} : Duration{grant.sent_us()} + lease;
  if (lease != told_lease_ && told_lease_) {
    // New tasks get the new lease at once, so the longer of the two is what is held.
    told_lease_ = lease == Duration{} || *told_lease_ == Duration{} ? Duration{} : std::max(lease, *told_lease_);
    told_until_.reset();
  }
  if (is_welcome || (told_until_ && until_ - *told_until_ <= lease / 10)) return Duty::none;
  told_until_ = until_;
  return std::exchange(told_lease_, lease) != lease ? Duty::tell_shepherds_and_beat : Duty::tell_shepherds;
}

}  // namespace nightjar

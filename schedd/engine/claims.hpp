#pragma once

#include <map>
#include <optional>
#include <vector>

#include "schedd/engine/soonest_fit.hpp"

namespace nightjar {

// What one pass has promised to tasks that could not start yet. Whatever comes later in the pass must leave them that.
class Claims {
 public:
  explicit Claims(const State& state) : state_(state) {}

  // The slots that the task may take on the host now; 0 if it may not start there.
  [[nodiscard]] std::uint32_t slots_for(const Want& want, const Host& host);
  // For a task that spans hosts: its slots on these, taken in their order. Empty if it cannot have them all.
  [[nodiscard]] Pieces pieces_for(const Want& want, const std::vector<const Host*>& hosts);
  // The room from which an eviction would begin; nothing if a reservation rules the host out anyway.
  [[nodiscard]] std::optional<Amounts> room_before_eviction(const Want& want, const Host& host);
  [[nodiscard]] const HeldUnderLimits& held_under_limits() const { return held_under_limits_; }
  void note_start(const Want& want, const Pieces& pieces);

  // The task will have this room as soon as its victims have gone.
  void hold_room(const Want& want, const Pieces& pieces);
  // Of each lane's waiting tasks, the first that will ever fit gets a reservation.
  void note_waiting(std::size_t lane, Want want);
  [[nodiscard]] bool has_reservation(std::size_t lane);

 private:
  struct Lane {
    std::vector<Want> waiting;
    std::optional<HostReservation> reserved;
  };

  [[nodiscard]] Amounts amounts_of(const Want& want, const Pieces& pieces, const Piece& piece) const;
  [[nodiscard]] Amounts unclaimed_room(const Host& host) const;
  // What is left under a limit is kept for the first task that it blocks, or smaller ones could starve that.
  [[nodiscard]] bool hold_under_limit(const Want& want);
  // The slots that reservations allow, were there room.
  [[nodiscard]] std::uint32_t slots_permitted(const Want& want, const Host& host);
  // Reservations are dear to work out, so that is put off until some task could get in the way of one.
  void settle(Lane& lane);

  const State& state_;
  std::map<std::size_t, Lane> lanes_;
  std::map<const Host*, Amounts> held_on_hosts_;
  Amounts held_in_pool_;
  HeldUnderLimits held_under_limits_;
};

}  // namespace nightjar

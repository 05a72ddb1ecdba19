#include "policies/reservation.hpp"

#include <algorithm>
#include <utility>

namespace nightjar {

std::optional<Reservation> reserve(const Demand& demand, Amounts free, std::vector<Release> releases) {
  // Unlimited tasks are taken to end oldest first, so that one which has passed the job keeps using up the spare room.
  std::ranges::sort(releases, {}, [](const Release& release) { return std::pair(release.at, release.started); });
  for (auto release = releases.begin(); release != releases.end(); ++release) {
    free = free + release->amounts;
    const bool more_at_once = release->at != never && release + 1 != releases.end() && (release + 1)->at == release->at;
    if (!more_at_once && slots_within(demand, free) > 0) {
      return Reservation{release->at, free - amounts_for(demand, demand.min_slots)};
    }
  }
  return std::nullopt;
}

}  // namespace nightjar

#include "policies/reservation.hpp"

#include <algorithm>
#include <utility>

namespace nightjar {

std::optional<Reservation> reserve(const Appetite& appetite, Amounts free, std::vector<Release> releases) {
  // Unlimited tasks are taken to end oldest first, so that one which has passed the job keeps using up the spare room.
  std::ranges::sort(releases, {}, [](const Release& release) { return std::pair(release.at, release.started); });
  for (auto release = releases.begin(); release != releases.end(); ++release) {
    free.add(release->amounts);
    const bool more_at_once = release->at != never && release + 1 != releases.end() && (release + 1)->at == release->at;
    if (!more_at_once && appetite.slots_within(free) > 0) {
      return Reservation{release->at, free - appetite.with_slots(appetite.min_slots)};
    }
  }
  return std::nullopt;
}

}  // namespace nightjar

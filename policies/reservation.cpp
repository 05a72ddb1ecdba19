#include "policies/reservation.hpp"

#include <algorithm>
#include <utility>

namespace nightjar {

namespace {

std::optional<Reservation> first_fit(const Appetite& appetite, Amounts free, const std::vector<Release>& releases) {
  for (auto release = releases.begin(); release != releases.end(); ++release) {
    free.add(release->amounts);
    const bool more_at_once = release->at != never && release + 1 != releases.end() && (release + 1)->at == release->at;
    if (!more_at_once && appetite.slots_within(free) > 0) {
      return Reservation{release->at, free - appetite.with_slots(appetite.min_slots)};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Reservation> reserve(const Appetite& appetite, const Amounts& free, std::vector<Release> releases) {
  std::ranges::sort(releases, {}, [](const Release& release) { return std::pair(release.at, release.started); });
  auto reservation = first_fit(appetite, free, releases);
  if (!reservation || reservation->start != never) return reservation;

  // Nobody knows the order in which unlimited tasks will end. Room is spare only if it is so both when the oldest go
  // first, while those that have passed the job stay, and when the oldest go on for ever.
  std::reverse(std::ranges::find(releases, never, &Release::at), releases.end());
  reservation->spare.cap_at(first_fit(appetite, free, releases).value().spare);
  return reservation;
}

}  // namespace nightjar

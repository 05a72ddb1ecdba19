#include "policies/amounts.hpp"

#include <algorithm>

namespace nightjar {

Amounts Amounts::unlimited(std::size_t site_resources) {
  Amounts all;
  for (std::size_t index = 0; index < site_at + site_resources; ++index) all.set(index, plenty);
  return all;
}

void Amounts::set(std::size_t index, std::int64_t value) {
  if (index < site_at) {
    fixed_[index] = value;
  } else if (index < size() || value != 0) {
    site_.resize(std::max(site_.size(), index - site_at + 1));
    site_[index - site_at] = value;
  }
}

void Amounts::add(const Amounts& other, std::int64_t factor) {
  for (std::size_t index = 0; index < other.size(); ++index) {
    // A request may be absurdly large. It then fits nowhere, so nothing that is booked is ever clamped.
    const auto sum = static_cast<__int128>(other[index]) * factor + (*this)[index];
    set(index, static_cast<std::int64_t>(std::clamp<__int128>(sum, __int128{-4} * plenty, __int128{4} * plenty)));
  }
}

void Amounts::cap_at(const Amounts& other) {
  for (std::size_t index = 0; index < std::max(size(), other.size()); ++index) {
    set(index, std::min((*this)[index], other[index]));
  }
}

Amounts Amounts::operator+(const Amounts& other) const {
  Amounts sum = *this;
  sum.add(other);
  return sum;
}

Amounts Amounts::operator-(const Amounts& other) const {
  Amounts difference = *this;
  difference.add(other, -1);
  return difference;
}

Amounts Amounts::masked(const Amounts& mask) const {
  Amounts kept;
  for (std::size_t index = 0; index < size(); ++index) kept.set(index, mask[index] != 0 ? (*this)[index] : 0);
  return kept;
}

bool Amounts::is_zero() const {
  for (std::size_t index = 0; index < size(); ++index) {
    if ((*this)[index] != 0) return false;
  }
  return true;
}

Amounts Appetite::with_slots(std::uint32_t slots) const {
  Amounts total = per_task;
  total.add(per_slot, slots);
  return total;
}

std::uint32_t Appetite::slots_within(const Amounts& room) const {
  std::int64_t slots = max_slots;
  for (std::size_t index = 0; index < std::max(per_slot.size(), per_task.size()); ++index) {
    if (per_task[index] > 0 && per_task[index] > room[index]) return 0;
    if (per_slot[index] > 0) slots = std::min(slots, (room[index] - per_task[index]) / per_slot[index]);
    if (slots < min_slots) return 0;
  }
  return static_cast<std::uint32_t>(slots);
}

std::optional<std::size_t> Appetite::lacking_in(const Amounts& room) const {
  const Amounts least = with_slots(min_slots);
  for (std::size_t index = 0; index < least.size(); ++index) {
    if (least[index] > 0 && least[index] > room[index]) return index;
  }
  return std::nullopt;
}

}  // namespace nightjar

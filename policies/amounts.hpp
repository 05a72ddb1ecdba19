#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace nightjar {

// Quantities that are booked, or there to be booked: slots, memory, tasks, and then the policy's own resources in
// order.
class Amounts {
 public:
  static constexpr std::size_t slots_at = 0;
  static constexpr std::size_t memory_at = 1;
  static constexpr std::size_t tasks_at = 2;
  static constexpr std::size_t site_at = 3;
  static constexpr std::int64_t plenty = std::int64_t{1} << 60;  // Leaves room for sums.

  [[nodiscard]] static Amounts unlimited(std::size_t site_resources);

  [[nodiscard]] std::size_t size() const { return site_at + site_.size(); }
  [[nodiscard]] std::int64_t operator[](std::size_t index) const {
    return index < site_at ? fixed_[index] : index < size() ? site_[index - site_at] : 0;
  }
  void set(std::size_t index, std::int64_t value);
  [[nodiscard]] std::int64_t slots() const { return fixed_[slots_at]; }
  [[nodiscard]] std::int64_t memory() const { return fixed_[memory_at]; }

  // Adds `factor` times the other.
  void add(const Amounts& other, std::int64_t factor = 1);
  void cap_at(const Amounts& other);
  [[nodiscard]] Amounts operator+(const Amounts& other) const;
  [[nodiscard]] Amounts operator-(const Amounts& other) const;
  // Only the entries where the mask is not zero.
  [[nodiscard]] Amounts masked(const Amounts& mask) const;
  [[nodiscard]] bool is_zero() const;

 private:
  std::int64_t fixed_[site_at]{};
  std::vector<std::int64_t> site_;  // Trailing zeros may be left out, so most sites never allocate.
};

// What one task needs.
struct Appetite {
  std::uint32_t min_slots = 1;
  std::uint32_t max_slots = 1;
  Amounts per_slot;
  Amounts per_task;

  [[nodiscard]] Amounts with_slots(std::uint32_t slots) const;
  // The most slots that `room` can give it, or 0 if that is under its least.
  [[nodiscard]] std::uint32_t slots_within(const Amounts& room) const;
  // The first quantity of which `room` has too little.
  [[nodiscard]] std::optional<std::size_t> lacking_in(const Amounts& room) const;
};

}  // namespace nightjar

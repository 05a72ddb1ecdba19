#include "policies/forecast.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

namespace nightjar {
namespace {

// Lengths are compared as logarithms, since a night is a hundred times as long as a coffee break.
double log_length(std::int64_t microseconds) { return std::log(std::max(1e6, static_cast<double>(microseconds))); }

double median_of_last(const std::vector<double>& lengths, std::size_t count) {
  std::vector<double> last(lengths.end() - static_cast<std::ptrdiff_t>(std::min(count, lengths.size())), lengths.end());
  std::ranges::sort(last);
  return last[last.size() / 2];
}

double smoothed(const std::vector<double>& lengths, double gain) {
  return std::accumulate(lengths.begin(), lengths.end(), lengths.front(),
                         [gain](double level, double next) { return level + gain * (next - level); });
}

// The length of the spell that began nearest to the same time one period earlier.
double one_period_ago(std::span<const std::int64_t> changes, const std::vector<double>& lengths, Duration period) {
  const auto distance = [&](std::size_t spell) {
    return std::abs(changes[2 * spell] + period.count() - changes.back());
  };
  std::size_t nearest = 0;
  for (std::size_t spell = 1; spell < lengths.size(); ++spell)
    nearest = distance(spell) < distance(nearest) ? spell : nearest;
  return lengths[nearest];
}

auto predictions(std::span<const std::int64_t> changes, const std::vector<double>& lengths) {
  return std::array{lengths.back(),
                    std::reduce(lengths.begin(), lengths.end()) / static_cast<double>(lengths.size()),
                    smoothed(lengths, 0.1),
                    smoothed(lengths, 0.5),
                    median_of_last(lengths, 5),
                    median_of_last(lengths, 31),
                    one_period_ago(changes, lengths, std::chrono::days(1)),
                    one_period_ago(changes, lengths, std::chrono::days(7))};
}

}  // namespace

Time predict_end_of_spell(std::span<const std::int64_t> changes) {
  if (changes.size() < 3) return time_of(changes.back());
  std::vector<double> lengths{log_length(changes[1] - changes[0])};
  decltype(predictions(changes, lengths)) errors{};
  for (std::size_t start = 2; start + 1 < changes.size(); start += 2) {
    const auto predicted = predictions(changes.first(start + 1), lengths);
    lengths.push_back(log_length(changes[start + 1] - changes[start]));
    for (std::size_t index = 0; index < errors.size(); ++index)
      errors[index] += std::abs(predicted[index] - lengths.back());
  }
  const auto best = static_cast<std::size_t>(std::ranges::min_element(errors) - errors.begin());
  return time_of(changes.back() + static_cast<std::int64_t>(std::exp(predictions(changes, lengths)[best])));
}

}  // namespace nightjar

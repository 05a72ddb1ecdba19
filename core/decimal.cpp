#include "core/decimal.hpp"

#include <algorithm>

#include "core/input_error.hpp"
#include "core/text.hpp"

namespace nightjar {
namespace {

constexpr std::int64_t bound = 1'000'000'000'000'000'000;
constexpr int most_decimals = 400;

struct Decimal {
  std::int64_t digits = 0;
  int last_place = 0;  // The power of ten that its last digit counts.
  int exponent = 0;
  std::string_view suffix;
};

[[noreturn]] void refuse_length() { throw InputError("this range needs more than 18 digits; list its values instead"); }

Decimal parse_decimal(std::string_view text) {
  const auto without_plus = [](std::string_view part) { return part.substr(part.starts_with('+') ? 1 : 0); };
  const auto mark = std::min(text.find_first_of("eEdD"), text.size());  // Fortran writes 1D3.
  std::string digits(without_plus(text.substr(0, mark)));
  const auto point = std::min(digits.find('.'), digits.size());
  digits.erase(point, 1);
  const auto exponent = mark == text.size() ? 0 : parse_number<int>(without_plus(text.substr(mark + 1)));
  if (!is_digits(std::string_view(digits).substr(digits.starts_with('-') ? 1 : 0)) || !exponent ||
      *exponent > most_decimals || *exponent < -most_decimals)
    throw InputError(cited(text) + " is not a number such as 0.25 or 1E9");
  const auto number = parse_number<std::int64_t>(digits).value_or(bound);
  if (number >= bound || number <= -bound || digits.size() > most_decimals) refuse_length();
  return {number, *exponent - static_cast<int>(digits.size() - point), *exponent, text.substr(mark)};
}

// Rounds towards zero.
std::int64_t in_units(const Decimal& number, int place) {
  std::int64_t units = number.digits;
  for (int at = number.last_place; at < place; ++at) units /= 10;
  for (int at = number.last_place; at > place; --at) {
    if (std::abs(units) >= bound / 10) refuse_length();
    units *= 10;
  }
  return units;
}

DecimalRange spelled_as(const Decimal& model, int place) {
  if (model.exponent - place > most_decimals) refuse_length();
  DecimalRange range;
  range.set_decimals(static_cast<std::uint32_t>(model.exponent - place));
  if (!model.suffix.empty()) range.set_suffix(formatted("{}{}", model.suffix.front(), model.exponent));
  return range;
}

}  // namespace

DecimalRange stepped_range(std::string_view start, std::string_view end, std::string_view step) {
  const Decimal first = parse_decimal(start);
  const Decimal last = parse_decimal(end);
  const Decimal stride = parse_decimal(step);
  if (stride.digits == 0) throw InputError("a range's step cannot be 0");
  const Decimal& model = first.digits == 0 && first.suffix.empty() ? stride : first;
  const int place = std::min(model.last_place, stride.last_place);
  const int finest = std::min(place, last.last_place);
  const std::int64_t span = in_units(last, finest) - in_units(first, finest);
  if (span != 0 && (span < 0) != (stride.digits < 0))
    throw InputError(formatted("a step of {} never gets from {} to {}; change its sign", step, start, end));
  DecimalRange range = spelled_as(model, place);
  range.set_first(in_units(first, place));
  range.set_step(in_units(stride, place));
  range.set_last(range.first() + span / in_units(stride, finest) * range.step());
  return range;
}

DecimalRange sampled_range(std::string_view start, std::string_view end, std::uint32_t strata) {
  const Decimal first = parse_decimal(start);
  const Decimal last = parse_decimal(end);
  const Decimal& model = first.digits == 0 && first.suffix.empty() ? last : first;
  int place = std::min(model.last_place, last.last_place);
  const auto span = [&] { return std::abs(in_units(last, place) - in_units(first, place)); };
  while (span() > 0 && span() < std::int64_t{strata} * 1000) --place;
  DecimalRange range = spelled_as(model, place);
  range.set_first(std::min(in_units(first, place), in_units(last, place)));
  range.set_last(range.first() + span());
  return range;
}

bool is_sound(const DecimalRange& range) {
  const auto is_bounded = [](std::int64_t number) { return number > -bound && number < bound; };
  return std::ranges::all_of(std::array{range.first(), range.last(), range.step()}, is_bounded) &&
         (range.step() < 0 ? range.last() <= range.first() : range.first() <= range.last()) &&
         range.decimals() <= most_decimals && range.suffix().size() < 8 && range.suffix() == printable(range.suffix());
}

std::string format_decimal(std::int64_t number, const DecimalRange& spelling) {
  std::string text = std::to_string(std::abs(number));
  const std::size_t decimals = spelling.decimals();
  if (text.size() <= decimals) text.insert(0, decimals + 1 - text.size(), '0');
  if (decimals > 0) text.insert(text.size() - decimals, ".");
  if (number < 0) text.insert(0, "-");
  return text += spelling.suffix();
}

}  // namespace nightjar

#include "core/binding.hpp"

#include <algorithm>
#include <span>

#include "core/input_error.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"

namespace nightjar {
namespace {

CorePlace place_of(const Core& core) { return {core.socket(), core.number()}; }

}  // namespace

Binding parse_binding(std::string_view text) {
  const auto refusal = [&] {
    return InputError(
        formatted("{} is not a binding such as linear:2, linear:slots, striding:2:4 or explicit:0,0:1,0", cited(text)),
        "-binding");
  };
  const auto number = [&](std::string_view word, std::uint32_t least) {
    const auto value = parse_number<std::uint32_t>(word);
    if (!value || *value < least || *value > limits::devices) throw refusal();
    return *value;
  };
  Binding binding;
  const auto words = split_words(lower_case(text));
  if (words.empty() || words.size() > 2) throw refusal();
  if (words.size() == 2 && words[0] != "set") {
    if (words[0] != "env" && words[0] != "pe") throw refusal();
    binding.use = words[0] == "env" ? Binding::Use::env : Binding::Use::pe;
  }
  const auto parts = split(words.back(), ':');
  binding.is_explicit = parts[0] == "explicit";
  const std::size_t before_places = binding.is_explicit ? 1 : parts[0] == "striding" ? 3 : 2;
  if (parts.size() == 1 && parts[0] == "linear") return binding;
  if (binding.is_explicit ? parts.size() < 2 || parts.size() > limits::devices
                          : (parts[0] != "linear" && parts[0] != "striding") || parts.size() < before_places ||
                                parts.size() > before_places + 1) {
    throw refusal();
  }
  if (!binding.is_explicit && parts[1] != "slots") binding.count = number(parts[1], 1);
  if (parts[0] == "striding") binding.step = number(parts[2], 1);
  for (const std::string_view place : std::span(parts).subspan(before_places)) {
    const auto pair = split(place, ',');
    if (pair.size() != 2) throw refusal();
    binding.places.emplace_back(number(pair[0], 0), number(pair[1], 0));
  }
  return binding;
}

std::vector<Core> choose_cores(const Binding& binding, std::uint32_t slots, const HostFacts& host,
                               const std::set<CorePlace>& taken) {
  const auto& all = host.topology();
  const auto is_free = [&](const Core& core) { return !taken.contains(place_of(core)); };
  std::vector<Core> chosen;
  if (binding.is_explicit) {
    const std::set wanted(binding.places.begin(), binding.places.end());
    std::ranges::copy_if(all, std::back_inserter(chosen),
                         [&](const Core& core) { return is_free(core) && wanted.contains(place_of(core)); });
    return chosen.size() == wanted.size() ? chosen : std::vector<Core>{};
  }

  const std::size_t count = binding.count != 0 ? binding.count : slots;
  const bool may_skip = binding.step == 1 && binding.places.empty();
  std::vector<Core> across_sockets;
  for (int first = 0; first < all.size(); ++first) {
    if (!is_free(all[first]) || (!binding.places.empty() && place_of(all[first]) != binding.places[0])) continue;
    chosen.clear();
    for (int index = first; index < all.size() && chosen.size() < count; index += static_cast<int>(binding.step)) {
      if (is_free(all[index])) {
        chosen.push_back(all[index]);
      } else if (!may_skip) {
        break;
      }
    }
    if (chosen.size() < count) continue;
    if (chosen.front().socket() == chosen.back().socket()) return chosen;
    if (across_sockets.empty()) across_sockets = chosen;
  }
  return across_sockets;
}

}  // namespace nightjar

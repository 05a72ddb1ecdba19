#include "schedd/host_input.hpp"

#include <algorithm>
#include <cmath>

#include "core/chunk.hpp"
#include "core/input_error.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "wire/certificates.hpp"
#include "wire/posix.hpp"

namespace nightjar {
namespace {

// Far above any real figure, and low enough that sums of them fit.
constexpr std::int64_t largest = std::int64_t{1} << 52;
constexpr std::size_t most_facts_bytes = 256U << 10U;
constexpr int most_groups = 65536;

bool is_in_range(auto value) { return static_cast<std::uint64_t>(value) <= largest; }

void shorten(std::string& text, std::size_t bytes) { text = printable(text.substr(0, bytes)); }

bool make_safe(Results& results) {
  constexpr int most_notes = 20;
  while (results.notes_size() > most_notes) results.mutable_notes()->RemoveLast();
  for (std::string& note : *results.mutable_notes()) shorten(note, limits::reading_bytes);
  return results.ByteSizeLong() <= 4 * limits::inline_bytes &&
         std::ranges::all_of(
             std::array{&results.output(), &results.errors(), &results.files()}, [](const Bundle* bundle) {
               // Or a replica could vote for one thing and return another.
               return is_in_range(bundle->bytes()) && is_in_range(bundle->unpacked_bytes()) &&
                      (bundle->is_plain() ? bundle->hash().empty() && bundle->bytes() == bundle->content().size()
                                          : bundle->content().empty() || sha256(bundle->content()) == bundle->hash());
             });
}

void make_safe(Outcome& outcome) {
  outcome.clear_followers();
  if (outcome.values().size() > limits::values_bytes) outcome.mutable_values()->resize(limits::values_bytes);
  if (!Ending_IsValid(outcome.ending())) outcome.set_ending(LOST);
  if (outcome.cause().size() > limits::cause_bytes) outcome.mutable_cause()->resize(limits::cause_bytes);
  outcome.clear_deleted_by();
  if (!is_in_range(outcome.outgrown_cap_bytes())) outcome.clear_outgrown_cap_bytes();
  if (outcome.has_results() && !make_safe(*outcome.mutable_results())) {
    outcome.clear_results();
    outcome.set_ending(LOST);
    outcome.set_cause("lost: its host sent a damaged result");
  }
  outcome.set_started_us(std::clamp<std::int64_t>(outcome.started_us(), 0, largest));
  outcome.set_ended_us(std::clamp<std::int64_t>(outcome.ended_us(), 0, largest));
  const Usage& usage = outcome.usage();
  if (!is_in_range(usage.user_us()) || !is_in_range(usage.system_us()) || !is_in_range(usage.max_resident_bytes()) ||
      !is_in_range(usage.suspended_us()) || !is_in_range(usage.transfer_us()) ||
      usage.ByteSizeLong() > limits::reading_bytes) {
    outcome.clear_usage();
  }
}

}  // namespace

void check_facts(const HostFacts& facts) {
  const auto is_device = [](const std::string& name) { return is_plain_word(name) && name.size() <= 100; };
  if (facts.ByteSizeLong() > most_facts_bytes || !is_device(facts.arch()) ||
      facts.release().size() > limits::name_bytes || facts.slots() > limits::slots ||
      !is_in_range(facts.memory_bytes()) || !std::isfinite(facts.speed()) ||
      facts.scratch_bytes() > std::uint64_t{largest} << 7U ||
      static_cast<std::size_t>(std::max(facts.gpus_size(), facts.topology_size())) > limits::devices ||
      !std::ranges::all_of(facts.gpus(), is_device)) {
    throw InputError(formatted("what {} says of itself is beyond the limits", facts.name()));
  }
}

void make_safe(AttemptReport& report) {
  if (report.has_outcome())
    for_each_outcome(report.id(), *report.mutable_outcome(), [](const AttemptId&, Outcome& each) { make_safe(each); });
}

void make_safe(HostLoad& load) {
  load.set_clock_us(std::max<std::int64_t>(0, load.clock_us()) - micros(wall_clock()));
  if (!std::isfinite(load.load_average())) load.clear_load_average();
  auto& readings = *load.mutable_readings();
  const auto is_unfit = [](const Reading& each) {
    return !is_plain_word(each.name()) || each.name().size() > limits::reading_bytes;
  };
  readings.erase(std::remove_if(readings.begin(), readings.end(), is_unfit), readings.end());
  while (static_cast<std::size_t>(readings.size()) > limits::readings) readings.RemoveLast();
  for (Reading& reading : readings) shorten(*reading.mutable_value(), limits::reading_bytes);
}

void make_safe(Identity& identity) {
  shorten(*identity.mutable_name(), limits::name_bytes);
  shorten(*identity.mutable_group_name(), limits::name_bytes);
  identity.mutable_groups()->Truncate(std::min(identity.groups_size(), most_groups));
}

void make_safe(Availability& availability) { shorten(*availability.mutable_reason(), limits::reading_bytes); }

}  // namespace nightjar

// When a donor may work.

#include "core/courtesy.hpp"

#include <gmock/gmock.h>

#include "policies/forecast.hpp"
#include "policies/policy_file.hpp"

namespace nightjar {
namespace {

using namespace std::chrono_literals;

Courtesy under(const std::string& rules) {
  DonorTerms terms = parse_policy("groups: {g: {donor: {" + rules + "}}}", "policy").groups[0].donor.value().terms;
  terms.set_group("g");
  Courtesy courtesy(4, -1h);
  courtesy.follow(terms);
  return courtesy;
}

TEST(Courtesy, FreezesAtOnceEvictsLaterAndComesBackSlowly) {
  Courtesy donor = under("idle_after: 8m, evict_after: 5m");
  EXPECT_EQ(donor.judge(-20min).slots, 4);
  donor.notice(KEYBOARD, "typing", 0s);
  const auto verdict = donor.judge(0s);
  EXPECT_TRUE(verdict.slots == 0 && !verdict.evicts && verdict.reason == "typing" && verdict.lasts_until == 5min);
  EXPECT_TRUE(donor.judge(5min).evicts);
  for (const unsigned slots : {1U, 2U, 3U, 4U}) EXPECT_EQ(donor.judge(7min + slots * 1min).slots, slots);
}

TEST(Courtesy, WaitsLongerForAnOwnerWhoKeepsComingBack) {
  Courtesy donor = under("idle_after: 5m, on_owner: requeue");
  Duration now{};
  for (const Duration wait : {5min, 10min, 20min, 20min}) {
    donor.notice(TERMINALS, "typing", now);
    const auto verdict = donor.judge(now);
    EXPECT_TRUE(verdict.evicts);
    EXPECT_EQ(verdict.lasts_until - now, wait);
    EXPECT_EQ(donor.judge(now += wait).slots, 1);
    now += 1min;
  }
  donor.notice(TERMINALS, "typing", now += 1h);
  EXPECT_EQ(donor.judge(now).lasts_until - now, 5min);
  donor.set_locked(true);
  EXPECT_EQ(donor.judge(now).lasts_until - now, 1min);
}

TEST(Courtesy, UnderNiceHeedsOnlyNeedsAndSnoozes) {
  Courtesy donor = under("on_owner: nice");
  donor.set_condition(KEYBOARD, "unseen", 0s);
  donor.notice(TERMINALS, "typing", 0s);
  EXPECT_EQ(donor.judge(0s).slots, 4);
  donor.snooze(2h, 0s);
  EXPECT_EQ(donor.judge(1s).slots, 0);
  donor.snooze(2s, 2s);
  EXPECT_EQ(donor.judge(2s).slots, 4);
  donor.set_condition(BATTERY, "on battery", 1h);
  EXPECT_TRUE(donor.judge(1h).slots == 0 && !donor.judge(1h).evicts);
  donor.set_condition(MEMORY_PRESSURE, "short", 1h);
  EXPECT_TRUE(donor.judge(1h).evicts);
  for (const Sense sense : {BATTERY, MEMORY_PRESSURE}) donor.set_condition(sense, "", 2h);
  EXPECT_TRUE(donor.judge(2h).slots == 0 && donor.judge(3h).slots == 4);
}

TEST(Courtesy, TakesNoWorkUntilItKnowsItsTerms) { EXPECT_EQ(Courtesy(4, 0s).judge(24h).slots, 0); }

TEST(Forecast, TellsANightFromALunchBreak) {
  std::vector<std::int64_t> changes;
  for (int day = 0; day < 6; ++day) {
    for (const Duration hour : {12h, 13h, 18h, 33h}) changes.push_back((day * 24h + hour).count());
  }
  const auto predicted_hours = [&](std::size_t start) {
    return seconds(predict_end_of_spell(std::span(changes).first(start + 1)) - time_of(changes[start])) / 3600;
  };
  EXPECT_NEAR(predicted_hours(20), 1, 0.01);
  EXPECT_NEAR(predicted_hours(22), 15, 0.01);
}

}  // namespace
}  // namespace nightjar

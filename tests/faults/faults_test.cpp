// NIGHTJAR_SEEDS=FIRST-LAST chooses the seeds. With one seed, all that happens is printed.

#include <gtest/gtest.h>

#include <iostream>

#include "core/task_set.hpp"
#include "tests/faults/scenario.hpp"

namespace nightjar {
namespace {

TEST(Faults, BreakNoPromise) {
  const char* const wanted = std::getenv("NIGHTJAR_SEEDS");
  const TaskRange seeds = parse_task_range(wanted != nullptr ? wanted : "1-1000");
  for (unsigned seed = seeds.first(); seed <= seeds.last(); ++seed) {
    Scenario scenario(seed, Sabotage::none, seeds.first() == seeds.last());
    EXPECT_NO_THROW(scenario.run()) << "replay it with NIGHTJAR_SEEDS=" << seed;
    std::cout << scenario.log();
  }
}

TEST(Faults, FollowFromTheSeedAlone) {
  Scenario one(7, Sabotage::none, true);
  Scenario other(7, Sabotage::none, true);
  one.run();
  other.run();
  EXPECT_GT(one.log().size(), 1000U);
  EXPECT_EQ(one.log(), other.log());
}

class Sabotaged : public testing::TestWithParam<std::pair<Sabotage, int>> {};

TEST_P(Sabotaged, BreaksItsPromise) {
  const auto [sabotage, promise] = GetParam();
  for (unsigned seed = 1; seed <= 2000; ++seed) {
    try {
      Scenario(seed, sabotage, false).run();
    } catch (const BrokenPromise& broken) {
      if (broken.number == promise) return;
    }
  }
  FAIL() << "the referee did not notice";
}

INSTANTIATE_TEST_SUITE_P(
    Faults, Sabotaged,
    testing::Values(std::pair(Sabotage::replies_before_commit, 1), std::pair(Sabotage::forgets_receipts, 1),
                    std::pair(Sabotage::orders_before_commit, 2), std::pair(Sabotage::kills_tasks_with_execd, 3),
                    std::pair(Sabotage::forgets_progress, 4), std::pair(Sabotage::ignores_leases, 5),
                    std::pair(Sabotage::accepts_stale_hellos, 5), std::pair(Sabotage::leaves_processes, 6),
                    std::pair(Sabotage::trusts_any_host, 7)));

}  // namespace
}  // namespace nightjar

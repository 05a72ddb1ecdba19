// Donors, copies and replicas, through the engine in virtual time.

#include <gmock/gmock.h>

#include <random>

#include "core/outcome.hpp"
#include "core/text.hpp"
#include "policies/policy_file.hpp"
#include "schedd/simulator/desktops.hpp"
#include "tests/unit/rig.hpp"

namespace nightjar {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

std::string grid_policy(const std::string& queue = "") {
  return "groups: {desktops: {hosts: '*', donor: {}}}\nqueues: {all.q: {groups: desktops, " + queue + "}}";
}

class Grid : public Rig {
 public:
  Grid() {
    machine.set_donor(true);
    apply(grid_policy());
    connect_all();
  }

  void connect_all() {
    for (const char* name : {"a", "b", "c", "a"}) connect(name, 1), offer(name, 1);
  }

  void offer(const std::string& name, std::uint32_t slots) {
    Availability availability;
    availability.set_slots(slots);
    availability.set_memory_bytes(1U << 30U);
    if (slots == 0) availability.set_reason("its owner is there");
    engine->note_availability(host(name), availability, now);
    flush();
  }

  void answer(AttemptKey key, const std::string& result) {
    Outcome outcome = make_outcome(EXITED, "exited", now);
    outcome.set_exit_status(0);
    outcome.set_started_us(on_hosts.at(key).dispatched_us());
    outcome.mutable_results()->mutable_output()->set_hash(result);
    finish(key, outcome);
  }

  void evict(AttemptKey key) {
    Outcome outcome = make_outcome(EVICTED, "evicted", now);
    outcome.set_started_us(on_hosts.at(key).dispatched_us());
    finish(key, outcome);
  }
};

class Donors : public testing::Test, public Grid {};

TEST_F(Donors, TakeOnlyWhatTheyOfferAndRerunWhatTheyEvict) {
  for (const char* name : {"b", "c"}) offer(name, 0);
  const JobId again = submit();
  const JobId once = submit("-r n --retries 0");
  EXPECT_THAT(why(submit("-l mem_free=2G")), HasSubstr("it needs"));
  offer("a", 0);
  EXPECT_THAT(why(again), HasSubstr("its owner is there"));
  evict(running(again).at(0));
  offer("b", 1);
  finish(again);
  evict(running(once).at(0));
  EXPECT_TRUE(results.at(again).succeeded() == 1 && results.at(once).failed() == 1);
}

TEST_F(Donors, CopyAnOverdueTaskButGiveTheRoomBack) {
  const JobId array = submit("-t 1-3");
  pass_time(10min);
  for (const TaskNumber task : {1U, 2U}) answer({array, task, 1}, "");
  pass_time(4min);
  EXPECT_EQ(running(array).size(), 1);
  pass_time(2min);
  EXPECT_EQ(running(array).size(), 2);
  const JobId other = submit("-t 1-2");
  finish_stopped();
  EXPECT_TRUE(running(other).size() == 2 && running(array).size() == 1);
}

TEST_F(Donors, DoNotCopyATaskThatHasFailedByItself) {
  const JobId array = submit("-t 1-3");
  pass_time(1min);
  for (const TaskNumber task : {1U, 2U}) answer({array, task, 1}, "");
  for (int round = 0; round < 2; ++round) {
    pass_time(1h);
    finish(array, 1);
  }
  EXPECT_EQ(results.at(array).failed(), 1);
}

TEST_F(Donors, ThatAreSwitchedOffKeepNoJobWaiting) {
  const JobId job = submit("-t 1-2");
  disconnect(on_hosts.at({job, 1, 1}).shares(0).host());
  answer({job, 1, 2}, "");
  answer({job, 2, 1}, "");
  EXPECT_EQ(results.at(job).succeeded(), 2);
  EXPECT_EQ(stored.stored_results.at(0).attempt(), 2);
}

TEST_F(Donors, CannotSucceedWithoutSendingResults) {
  const JobId job = submit();
  Outcome bare = make_outcome(EXITED, "exited", now);
  bare.set_exit_status(0);
  bare.set_started_us(micros(now));
  finish({job, 1, 1}, bare);
  EXPECT_THAT(rows(job), testing::ElementsAre("Rr"));
}

TEST_F(Donors, VoteOnceEachEvenAcrossARestart) {
  const JobId job = submit("--replicas 3");
  std::set<std::string> voters;
  for (const char* result : {"42", "41", "42"}) {
    EXPECT_TRUE(voters.insert(shares(job)).second);
    answer(running(job).at(0), result);
    restart();
    connect_all();
  }
  EXPECT_EQ(results.at(job).succeeded(), 1);
  EXPECT_EQ(stored.stored_results.at(0).results().output().hash(), "42");
}

TEST(Promises, HoldOnDonorsThatComeAndGo) {
  for (unsigned seed = 1; seed <= 200 && !HasFailure(); ++seed) {
    SCOPED_TRACE(formatted("seed {}", seed));
    std::mt19937 random(seed);
    Grid grid;
    for (int step = 0; step < 100; ++step) {
      const std::string name(1, static_cast<char>('a' + random() % 3));
      const auto here =
          std::ranges::find(grid.on_hosts, name, [](const auto& entry) { return entry.second.shares(0).host(); });
      const bool is_connected = grid.engine->state().host(grid.host(name)).connected;
      const auto choice = random() % 12;
      if (choice == 0)
        grid.submit(
            std::array{"-t 1-2", "-t 1-4 -tc 2", "--replicas 3", "-t 1-2 -r n", "-t 1-3 --retries 1"}.at(random() % 5));
      if (choice == 1)
        grid.control(random() % 2 == 0 ? Control::DELETE : Control::RERUN, formatted("{}.2", 1 + random() % 8));
      if (choice == 2) grid.pass_time(std::chrono::minutes(random() % 30));
      if (choice == 3) is_connected ? grid.disconnect(name) : grid.outlast_lease(name);
      if (choice == 4) grid.restart(), grid.connect_all();
      if (choice == 5 && is_connected) grid.offer(name, random() % 2);
      if (choice < 6 || here == grid.on_hosts.end() || !is_connected) continue;
      choice == 6   ? grid.evict(here->first)
      : choice == 7 ? grid.finish(here->first, 1)
                    : grid.answer(here->first, choice == 8 ? "41" : "42");
    }
    grid.connect_all();
    for (int round = 0; round < 1000 && !grid.engine->state().jobs.empty(); ++round)
      grid.on_hosts.empty() ? grid.pass_time(10min) : grid.answer(grid.on_hosts.begin()->first, "42");

    ASSERT_TRUE(grid.engine->state().jobs.empty()) << grid.why(grid.engine->state().jobs.begin()->first);
    std::map<TaskKey, int> outcomes;
    std::set<AttemptKey> recorded;
    for (const AttemptRecord& record : grid.stored.attempts) {
      EXPECT_TRUE(recorded.insert(key_of(record.id())).second);
      for (TaskNumber task = record.id().task(); task <= record.last_task(); ++task)
        outcomes[{JobId{record.id().job()}, task}] += record.decisive() ? 1 : 0;
    }
    for (const auto& [id, job] : grid.stored.jobs) {
      for (TaskNumber task = 1; task <= ArrayShape(job.spec()).size(); ++task) EXPECT_EQ((outcomes[{id, task}]), 1);
    }
    EXPECT_TRUE(grid.stored.pasts.empty() && grid.stored.live_attempts.empty());
  }
}

TEST(SimulatedDesktops, PutNineTenthsOfTheirCyclesToUseAndGainFromCopiesAndForecasts) {
  const auto run = [](const DesktopScenario& scenario, const std::string& queue) {
    const DesktopResult result = simulate_desktops(scenario, parse_policy(grid_policy(queue), "policy"));
    EXPECT_EQ(result.tasks, scenario.tasks * scenario.arrays);
    return result;
  };
  EXPECT_GE(run({.tasks = 50'000}, "place: forecast").use_of_offered, 0.9);
  const DesktopScenario small{.tasks = 50, .arrays = 100};
  const double plain = run(small, "place: round-robin, copies: false").makespan_s;
  EXPECT_LT(run(small, "place: round-robin").makespan_s, plain);
  EXPECT_LT(run(small, "place: forecast, copies: false").makespan_s, plain);
}

}  // namespace
}  // namespace nightjar

// Random histories, with restarts and lost orders, checked against the promises. A failure names its seed.

#include <gmock/gmock.h>

#include <random>

#include "core/input_error.hpp"
#include "core/outcome.hpp"
#include "core/text.hpp"
#include "tests/unit/rig.hpp"

namespace nightjar {
namespace {

class RandomHistory : public Rig {
 public:
  explicit RandomHistory(unsigned seed) : random_(seed) { connect_all(); }

  void step() {
    switch (pick(12)) {
      case 0:
      case 1:
      case 2:
        return submit_something();
      case 3:
        control(static_cast<Control::Verb>(pick(4)), some_job() + (pick(2) == 0 ? "" : formatted(".{}-6", pick(5) + 1)),
                "root");
        return;
      case 4:
        return crash();
      case 5:
        return pass_time(std::chrono::minutes(pick(90)));
      default:
        if (!on_hosts.empty())
          finish(some_attempt(), std::array{0U, 0U, 0U, 1U, exit_to_rerun, exit_to_park}.at(pick(6)));
    }
  }

  void expect_no_host_oversubscribed() const {
    std::map<std::string, Amounts> used;
    for (const auto& [key, attempt] : on_hosts) {
      Amounts& on_host = used[attempt.shares(0).host()];
      on_host = on_host + amounts_for(engine->state().jobs.at(key.job).demand(), slots_of(attempt));
    }
    for (const Host& host : engine->state().hosts) {
      EXPECT_TRUE(used[host.facts.name()] == host.booked);
      EXPECT_GE(host.free().slots, 0);
      EXPECT_GE(host.free().memory, 0);
    }
  }

  void drain() {
    for (int round = 0; round < 2000 && !engine->state().jobs.empty(); ++round) {
      control(Control::RELEASE, "job.sh", round % 2 == 0 ? "ann" : "bob");
      control(Control::CLEAR_ERROR, "job.sh", round % 2 == 0 ? "ann" : "bob");
      if (!on_hosts.empty()) finish(some_attempt());
    }
  }

  void expect_one_outcome_for_each_task() const {
    ASSERT_TRUE(engine->state().jobs.empty());
    std::map<TaskKey, int> outcomes;
    std::set<AttemptKey> recorded;
    for (const AttemptRecord& record : stored.attempts) {
      EXPECT_TRUE(recorded.insert(key_of(record.id())).second);
      for (TaskNumber task = record.id().task(); task <= record.last_task(); ++task) {
        outcomes[{JobId{record.id().job()}, task}] += record.decisive() ? 1 : 0;
      }
    }
    for (const JobRecord& job : stored.jobs) {
      for (TaskNumber task = 1; task <= ArrayShape(job.spec()).size(); ++task) {
        EXPECT_EQ((outcomes[{JobId{job.id()}, task}]), 1);
      }
    }
    EXPECT_TRUE(stored.progress.empty() && stored.pasts.empty() && stored.live_attempts.empty());
    EXPECT_TRUE(engine->state().classes.empty() && engine->state().blobs.empty());
  }

 private:
  std::size_t pick(std::size_t choices) { return random_() % choices; }
  std::string some_job() { return std::to_string(pick(stored.jobs.size() + 1) + 1); }
  AttemptKey some_attempt() { return std::next(on_hosts.begin(), static_cast<long>(pick(on_hosts.size())))->first; }

  void connect_all() {
    connect("node1", 4);
    connect("node2", 2);
  }

  void submit_something() {
    std::string options;
    for (const std::string& option :
         std::vector<std::string>{"-t 1-6", "-t 1-6 -tc 2", "-h", "-pe smp 2-3", "-pe smp 4", "-l mem_free=4G",
                                  "-l h_rt=1h", "-p 5", "--retries 1", "-r y", "-hold_jid " + some_job(),
                                  "--after-ok " + some_job(), "--after-fail " + some_job()}) {
      if (pick(6) == 0) options += option + ' ';
    }
    try {
      submit(options, pick(2) == 0 ? "ann" : "bob");
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("never been a job"));
    }
  }

  // The last orders before it are committed but lost, and the engine must come back just as it was.
  void crash() {
    drop_orders = true;
    submit_something();
    drop_orders = false;
    std::map<JobId, std::vector<std::string>> before;
    for (const auto& [id, job] : engine->state().jobs) before[id] = rows(id);
    restart();
    for (const auto& [id, shown] : before) EXPECT_EQ(rows(id), shown);
    connect_all();
  }

  std::mt19937 random_;
};

TEST(Promises, HoldThroughRandomHistories) {
  for (unsigned seed = 1; seed <= 150 && !HasFailure(); ++seed) {
    SCOPED_TRACE(formatted("seed {}", seed));
    RandomHistory history(seed);
    for (int step = 0; step < 120; ++step) {
      history.step();
      history.expect_no_host_oversubscribed();
    }
    history.drain();
    history.expect_one_outcome_for_each_task();
  }
}

}  // namespace
}  // namespace nightjar

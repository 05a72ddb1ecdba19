// Tasks on several hosts, and the devices that tasks are given.

#include <gmock/gmock.h>

#include "core/input_error.hpp"
#include "core/outcome.hpp"
#include "core/text.hpp"
#include "tests/unit/rig.hpp"

namespace nightjar {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class Spanning : public testing::Test, public Rig {
 protected:
  void use(const std::string& policy = "") {
    apply(
        "parallel_environments: {smp: , mpi: {allocation: fill_up}, rr: {allocation: $round_robin},"
        " pairs: {allocation: 2}}\n" +
        policy);
    for (const char* name : {"a", "b", "c"}) connect(name, 4);
  }

  std::string layout(const std::string& options) {
    const JobId job = submit(options);
    std::string shown = running(job).empty() ? why(job) : shares(job);
    control(Control::DELETE, std::to_string(raw(job)));
    finish_stopped();
    return shown;
  }
};

TEST_F(Spanning, EachRuleLaysSlotsOutInItsOwnWay) {
  use();
  EXPECT_EQ(layout("-pe mpi 3"), "a=3");
  EXPECT_EQ(layout("-pe mpi 9"), "a=4 b=4 c=1");
  EXPECT_EQ(layout("-pe mpi 2-"), "a=4 b=4 c=4");
  EXPECT_EQ(layout("-pe rr 7"), "a=3 b=2 c=2");
  EXPECT_EQ(layout("-pe pairs 4"), "a=2 b=2");
  EXPECT_EQ(layout("-pe pairs 3-5"), "a=2 b=2");
  EXPECT_EQ(layout("-pe mpi 6 -l mem_free=8G"), "a=2 b=2 c=2");
}

TEST_F(Spanning, WhatCanNeverFitSaysSoAndHoldsNothingUp) {
  use();
  EXPECT_THAT(layout("-pe smp 5"), HasSubstr("has 4 in all"));
  EXPECT_THAT(layout("-pe pairs 8"), HasSubstr("the cluster has 6 in all"));
  EXPECT_THAT(why(submit("-pe mpi 13")), HasSubstr("the cluster has 12 in all"));
  EXPECT_THAT(why(submit("-pe pairs 3")), HasSubstr("takes 2 slots from each"));
  EXPECT_THAT(running(submit("-t 1-12")), SizeIs(12));
}

TEST_F(Spanning, PiecesShareLicencesAndLimits) {
  use("resources: {licence: {total: 7, per: slot}}\nlimits: [{per: host, slots: 3}, {per: user, slots: 8}]");
  EXPECT_EQ(layout("-pe mpi 1-"), "a=3 b=3 c=2");
  EXPECT_EQ(layout("-pe rr 1- -l licence=1"), "a=3 b=2 c=2");
  EXPECT_THAT(layout("-pe mpi 9"), HasSubstr("limit of 8"));
}

TEST_F(Spanning, ItTakesAllOrNothingAndSmallJobsCannotStarveIt) {
  use();
  const JobId small = submit("-t 1-6");
  const JobId wide = submit("-pe mpi 10");
  const JobId later = submit("-t 1-100", "bob");
  EXPECT_THAT(why(wide), HasSubstr("10 slots, and the cluster has 6 free"));
  for (int ended = 0; ended < 4; ++ended) {
    EXPECT_THAT(running(wide), IsEmpty());
    EXPECT_THAT(running(later), IsEmpty());
    finish(small);
  }
  EXPECT_THAT(running(wide), SizeIs(1));
}

TEST_F(Spanning, AJobThatEndsInTimePassesIt) {
  use();
  submit("-t 1-6 -l h_rt=1h");
  submit("-pe mpi 11");
  EXPECT_THAT(running(submit("-t 1-6 -l h_rt=2h")), SizeIs(1));
  EXPECT_THAT(running(submit("-t 1-6 -l h_rt=30m")), SizeIs(5));
}

TEST_F(Spanning, ItPreemptsAndIsPreemptedAsAWhole) {
  use("queues: {low.q: , high.q: {preempts: [low.q]}}");
  const JobId low = submit("-q low.q -pe mpi 12");
  const JobId high = submit("-q high.q -pe mpi 6");
  EXPECT_THAT(rows(low), ElementsAre("S"));
  EXPECT_EQ(shares(high), "a=4 b=2");
  finish(high);
  EXPECT_THAT(rows(low), ElementsAre("r"));
  finish(low);

  const JobId many = submit("-q low.q -t 1-10");
  submit("-q high.q -pe mpi 7");
  EXPECT_EQ(active(many), 5);
}

TEST_F(Spanning, ItsRecordAddsUpAllHosts) {
  use();
  finish(submit("-pe mpi 12"));
  ASSERT_THAT(stored.attempts, SizeIs(1));
  EXPECT_TRUE(is_success(stored.attempts[0].outcome()));
  EXPECT_EQ(stored.attempts[0].outcome().usage().user_us(), 2'000'000);
  EXPECT_THAT(guests, IsEmpty());
}

TEST_F(Spanning, TheScriptWaitsForEveryHostAndIsPlacedAgainIfOneGoes) {
  use();
  drop_orders = true;
  const JobId job = submit("-pe mpi 8");
  drop_orders = false;
  disconnect("b");
  EXPECT_EQ(shares(job), "a=4 c=4");
  EXPECT_THAT(rows(job), ElementsAre("r"));
  EXPECT_THAT(stored.attempts, IsEmpty());
}

TEST_F(Spanning, LosingOneHostEndsOrRequeuesItAll) {
  use();
  const JobId once = submit("-pe rr 3");
  const JobId again = submit("-pe rr 3 -r y");
  disconnect("c");
  // As when mpirun notices first.
  finish(again, 1);
  EXPECT_THAT(rows(again), ElementsAre("r"));
  outlast_lease("c");
  EXPECT_THAT(rows(again), ElementsAre("Rr"));
  EXPECT_EQ(shares(again), "a=2 b=1");
  finish_stopped();
  EXPECT_THAT(results.at(once).trouble(), HasSubstr("c was out of reach"));
  connect("c", 4);
  EXPECT_THAT(guests, SizeIs(1));
}

TEST_F(Spanning, HostsThatAreCutOffTogetherAreWaitedFor) {
  use();
  const JobId job = submit("-pe mpi 8");
  for (const char* name : {"a", "b"}) disconnect(name);
  for (const char* name : {"a", "b"}) outlast_lease(name);
  for (const char* name : {"a", "b"}) connect(name, 4);
  finish(job);
  EXPECT_EQ(results.at(job).succeeded(), 1);
}

class Devices : public testing::Test, public Rig {
 protected:
  Devices() {
    for (const char* gpu : {"GPU-a", "GPU-b", "GPU-c"}) machine.add_gpus(gpu);
    for (std::uint32_t index = 0; index < 8; ++index) {
      Core& core = *machine.add_topology();
      core.set_socket(index / 4);
      core.set_number(index % 4);
    }
    connect("a", 16);
  }

  const HostShare& share_of(JobId job) { return on_hosts.at(running(job).at(0)).shares(0); }

  std::string cores(const std::string& options) {
    std::string places;
    for (const Core& core : share_of(submit(options)).cores()) append(places, "{}{} ", core.socket(), core.number());
    return std::string(trim(places));
  }
};

TEST_F(Devices, EachGpuGoesToOneTaskAcrossARestart) {
  const JobId first = submit("-l gpu=1");
  EXPECT_THAT(share_of(submit("-l gpu=1")).gpus(), ElementsAre("GPU-b"));
  const JobId pair = submit("-l gpu=2");
  EXPECT_THAT(why(pair), HasSubstr("2 of gpu, and a has 1 free"));
  restart();
  connect("a", 16);
  finish(first);
  EXPECT_THAT(share_of(pair).gpus(), ElementsAre("GPU-a", "GPU-c"));
}

TEST_F(Devices, CoresStayWithinASocketAndAreNeverShared) {
  EXPECT_EQ(cores("-binding linear:3"), "00 01 02");
  EXPECT_EQ(cores("-pe smp 2 -binding env linear:slots"), "10 11");
  EXPECT_EQ(cores("-binding explicit:0,3:1,0"), "");
  EXPECT_EQ(cores("-binding striding:2:3"), "03 12");
  EXPECT_EQ(cores("-binding linear:2"), "");
  EXPECT_EQ(cores("-binding linear:1:1,3"), "13");
  for (const char* bad : {"linear:0", "linear:x", "striding:2", "explicit", "explicit:1", "spiral:2", "linear:1:2:3"})
    EXPECT_THROW(submit(formatted("-binding {}", bad)), InputError) << bad;
}

}  // namespace
}  // namespace nightjar

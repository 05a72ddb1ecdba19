// Windows and preemption, through the engine in virtual time, which begins on a Monday at noon.

#include <gmock/gmock.h>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "tests/unit/rig.hpp"

namespace nightjar {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class Nights : public testing::Test, public Rig {
 protected:
  void use(const std::string& queue, const std::string& more = "") {
    apply(formatted("windows: {{nights: {{open: 19:00-08:00}}}}\nqueues: {{long.q: {{window: nights, {}}}}}\n{}", queue,
                    more));
    connect("node1", 4);
  }
};

TEST_F(Nights, WorkStartsAtTheOpeningAndStragglersGoAfterTheGrace) {
  use("at_close: requeue, grace: 45m, rerunnable: true");
  const JobId job = submit();
  const JobId once = submit("-r n");
  EXPECT_THAT(why(job), HasSubstr("closed until Mon 2027-01-04 19:00:00"));
  pass_time(7h - 1s);
  EXPECT_EQ(active(job), 0);
  pass_time(13h + 45min);
  EXPECT_EQ(active(submit()), 0);
  finish_stopped();
  EXPECT_THAT(rows(job), ElementsAre("r"));
  pass_time(1s);
  finish_stopped();
  EXPECT_THAT((std::vector{rows(job)[0], rows(once)[0]}), ElementsAre("Rq", "S"));
  pass_time(11h);
  EXPECT_THAT((std::vector{rows(job)[0], rows(once)[0]}), ElementsAre("Rr", "r"));
}

TEST_F(Nights, EachActionAtClosing) {
  for (const auto& [action, state] :
       {std::pair("finish", "r"), std::pair("suspend", "S"), std::pair("checkpoint", "Rq"), std::pair("kill", "")}) {
    use(formatted("at_close: {}", action));
    override_window("nights", true);
    const JobId job = submit("-r y");
    override_window("nights", false);
    EXPECT_EQ(on_hosts.at(running(job).at(0)).stop().warning_signal(),
              action == std::string("checkpoint") ? SIGUSR1 : 0);
    finish_stopped();
    EXPECT_EQ(join(rows(job), ""), state) << action;
    control(Control::DELETE, "job.sh");
    finish_stopped();
  }
}

TEST_F(Nights, ATaskThatCannotFitIsNotStarted) {
  use("at_close: kill, grace: 1h");
  pass_time(18h);
  EXPECT_EQ(active(submit("-l h_rt=3h")), 1);
  const JobId tomorrow = submit("-l h_rt=4h");
  EXPECT_THAT(why(tomorrow), AllOf(HasSubstr("4h"), HasSubstr("3h left")));
  EXPECT_THAT(why(submit("-l h_rt=15h")), HasSubstr("no opening"));
  pass_time(13h);
  EXPECT_EQ(active(tomorrow), 1);
}

TEST_F(Nights, AnOverrideLastsUntilTheNextScheduledChangeOrForItsTime) {
  use("at_close: suspend");
  const JobId job = submit();
  override_window("nights", true, 1h);
  pass_time(1h);
  EXPECT_EQ(active(job), 0);
  override_window("nights", true);
  restart();
  connect("node1", 4);
  pass_time(19h - 1s);
  EXPECT_EQ(active(job), 1);
  pass_time(1s);
  EXPECT_EQ(active(job), 0);
  EXPECT_THROW(override_window("night", true), InputError);
}

TEST_F(Nights, NeitherARepeatedCloseNorAMissedOneRestartsTheGrace) {
  use("at_close: suspend, grace: 1h");
  pass_time(8h);
  const JobId job = submit();
  now += 12h + 30min;  // The scheduler is down across 08:00.
  restart();
  connect("node1", 4);
  override_window("nights", false);
  pass_time(29min);
  EXPECT_EQ(active(job), 1);
  pass_time(1min);
  EXPECT_EQ(active(job), 0);
}

TEST_F(Nights, LimitsDifferDuringAWindow) {
  apply("windows: {nights: {open: 19:00-08:00}}\nlimits: [{per: user, slots: 1, during: {nights: {slots: 3}}}]");
  connect("node1", 4);
  const JobId job = submit("-t 1-9");
  EXPECT_EQ(active(job), 1);
  pass_time(7h);
  EXPECT_EQ(active(job), 3);
}

class Preemption : public testing::Test, public Rig {
 protected:
  void use(const std::string& low, const std::string& licence = "keep") {
    apply(
        formatted("resources: {{licence: {{total: 1, on_suspend: {}}}}}\nqueues: {{low.q: {{{}}}, urgent.q: "
                  "{{preempts: [low.q]}}}}",
                  licence, low));
    connect("node1", 4);
  }
};

TEST_F(Preemption, SuspensionFreesSlotsAtOnceAndStopsTheClock) {
  use("");
  const JobId low = submit("-pe smp 4 -l h_rt=1h");
  pass_time(10min);
  const JobId urgent = submit("-q urgent.q");
  EXPECT_THAT((std::vector{active(low), active(urgent)}), ElementsAre(0, 1));
  EXPECT_EQ(why(low), "it was suspended to make room for job 2");
  EXPECT_EQ(active(submit()), 0);
  pass_time(5h);
  finish(urgent);
  EXPECT_EQ(active(low), 1);
  EXPECT_EQ(Duration{on_hosts.at(running(low).at(0)).ran_us()}, 10min);
}

TEST_F(Preemption, TheVictimsAreThoseThatLoseLeastAndNoMore) {
  use("when_preempted: requeue, rerunnable: true");
  const JobId old = submit("-pe smp 2");
  pass_time(1h);
  const JobId middle = submit();
  pass_time(1h);
  const JobId young = submit();
  const JobId urgent = submit("-q urgent.q");
  EXPECT_THAT(why(urgent), HasSubstr("being stopped"));
  submit("-t 1-9");
  finish_stopped();
  EXPECT_THAT((std::vector{active(old), active(middle), active(young), active(urgent)}), ElementsAre(1, 1, 0, 1));
}

TEST_F(Preemption, AnUrgentArrayEvictsForAllItsTasksAtOnce) {
  use("when_preempted: requeue, rerunnable: true");
  submit("-t 1-4");
  submit("-q urgent.q -t 1-3");
  EXPECT_EQ(std::ranges::count_if(on_hosts, [](const auto& entry) { return entry.second.has_stop(); }), 3);
}

TEST_F(Preemption, NobodyIsEvictedInVain) {
  use("");
  const JobId low = submit("-t 1-2");
  submit("-q urgent.q -pe smp 2");
  EXPECT_THAT(why(submit("-q urgent.q -pe smp 3")), HasSubstr("job 2 holds 2"));
  EXPECT_EQ(active(low), 2);
}

TEST_F(Preemption, WhatSuspensionCannotFreeTakesARequeueOrNamesTheBlocker) {
  use("");
  for (const char* resource : {"mem_free=10G", "licence=1"}) {
    for (const bool rerunnable : {false, true}) {
      const JobId low = submit(formatted("-l {} -r {}", resource, rerunnable ? 'y' : 'n'));
      const JobId urgent = submit(formatted("-q urgent.q -l {}", resource));
      finish_stopped();
      EXPECT_EQ(rows(low)[0], rerunnable ? "Rq" : "r");
      if (!rerunnable)
        EXPECT_THAT(why(urgent), AllOf(HasSubstr(formatted("job {} holds", raw(low))), HasSubstr("may not be rerun")));
      control(Control::DELETE, "job.sh");
      finish_stopped();
    }
  }
}

TEST_F(Preemption, ABlockedUrgentJobDoesNotKeepOthersFromPreempting) {
  use("");
  submit("-l licence=1");
  submit("-t 1-3");
  submit("-q urgent.q -l licence=1");
  EXPECT_EQ(active(submit("-q urgent.q")), 1);
}

TEST_F(Preemption, ItAlsoFreesRoomUnderALimit) {
  apply("queues: {low.q: {}, urgent.q: {preempts: [low.q]}}\nlimits: [{per: host, slots: 2}]");
  connect("node1", 4);
  const JobId low = submit("-t 1-9");
  const JobId urgent = submit("-q urgent.q");
  EXPECT_THAT((std::vector{active(low), active(urgent)}), ElementsAre(1, 1));
}

TEST_F(Preemption, ALicenceMayBeOneThatSuspensionReleases) {
  use("", "release");
  const JobId low = submit("-l licence=1");
  const JobId urgent = submit("-q urgent.q -l licence=1");
  EXPECT_THAT((std::vector{rows(low)[0], rows(urgent)[0]}), ElementsAre("S", "r"));
}

TEST_F(Preemption, AStreamOfUrgentJobsDoesNotThrash) {
  use("when_preempted: requeue, rerunnable: true");
  const JobId low = submit("-pe smp 4");
  for (int each = 0; each < 100; ++each, pass_time(300ms)) {
    const JobId urgent = submit("-q urgent.q");
    finish_stopped();
    finish(urgent);
  }
  EXPECT_LE(std::ranges::count_if(stored.attempts, [&](const auto& record) { return record.id().job() == raw(low); }),
            7);
  pass_time(1min);
  EXPECT_EQ(active(low), 1);
}

TEST_F(Preemption, AnAdministratorCanExpediteAJob) {
  use("");
  const JobId first = submit("-q urgent.q -pe smp 4");
  submit("-q urgent.q -pe smp 4");
  const JobId last = submit();
  EXPECT_THROW(engine->expedite(caller("ann"), last, false, now), InputError);
  EXPECT_THAT(engine->expedite(caller("root"), last, true, now).lines(),
              Contains(HasSubstr("Job 1 would be suspended")));
  flush();
  EXPECT_EQ(active(first), 1);
  engine->expedite(caller("root"), last, false, now);
  flush();
  restart();
  connect("node1", 4);
  EXPECT_THAT((std::vector{active(first), active(last)}), ElementsAre(0, 1));
}

}  // namespace
}  // namespace nightjar

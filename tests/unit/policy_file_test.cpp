#include "policies/policy_file.hpp"

#include <gmock/gmock.h>

#include "core/input_error.hpp"
#include "core/text.hpp"

namespace nightjar {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::string refusal(const std::string& text) {
  try {
    std::ignore = parse_policy(text, "p.yaml");
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(PolicyFile, AnEmptyOneIsTheDefault) {
  for (const char* text : {"", "# nothing\n", "---\nqueues:\n"})
    EXPECT_EQ(parse_policy(text, "p").queues.at(0).name, "all.q");
}

TEST(PolicyFile, IsReadAsPeopleSaveAndTypeIt) {
  const Queue queue = parse_policy(
                          "\xef\xbb\xbfqueues:\r\n  a.q:\r\n    order: Time-Slice\r\n    rerunnable: Yes\r\n    "
                          "max_runtime: 0:30:00\r\n",
                          "p")
                          .queues.at(0);
  EXPECT_EQ(queue.order.name, "time-slice");
  EXPECT_TRUE(queue.rerunnable);
  EXPECT_EQ(queue.max_runtime, 30min);
}

TEST(PolicyFile, MistakesHaveTheirPlaceAndASuggestion) {
  EXPECT_THAT(refusal("queues:\n  a.q:\n    ordr: fifo"), AllOf(StartsWith("p.yaml:3:5: "), HasSubstr("\"order\"?")));
  EXPECT_THAT(refusal("queues:\n  a.q: {}\n  a.q: {}"), AllOf(StartsWith("p.yaml:3:3: "), HasSubstr("line 2")));
  EXPECT_THAT(refusal("windows: {nights: {}}\nqueues: {a: {window: night}}"),
              AllOf(StartsWith("p.yaml:2:22: "), HasSubstr("\"nights\"?")));
  EXPECT_THAT(refusal("queues:\n  a: {preempts: [b]}\n  b: {preempts: [a]}"),
              AllOf(StartsWith("p.yaml:3:18: "), HasSubstr("a -> b -> a")));
  EXPECT_THAT(refusal("queues: {a: {order: time_slice}}"), HasSubstr("\"time-slice\"?"));
  EXPECT_THAT(refusal("queues:\n\ta: {}"), HasSubstr("tabs"));
  EXPECT_THAT(refusal("timezone: Europe/Lundon"), StartsWith("p.yaml:1:11: "));
  EXPECT_THAT(refusal("windows:\n  w: {open: [\"mon 19:00-25:00\"]}"),
              AllOf(StartsWith("p.yaml:2:14: "), HasSubstr("25:00")));
  for (const char* text : {"queues: {a: {preempts: [a]}}",
                           "queues: {a: {order: ../x}}",
                           "queues: {a: {quantum: 1m}}",
                           "queues: {a: {at_close: kill}}",
                           "queues: {a: {users: []}}",
                           "queues: {a: {users: [!bob]}}",
                           "queues: {a: {users: 'ann, bob'}}",
                           "queues: [a]",
                           "groups: {g: {donor: {max_memory: 25}}}",
                           "groups: {g: {donor: {max_memory: 120%}}}",
                           "groups: {g: {hosts: []}}",
                           "roles: {operators: ['!bob']}",
                           "parallel_environments: {p: {allocation: 0}}",
                           "queues: {q: {load_thresholds: {load_avg: high}}}",
                           "groups: {g: {donor: {during: {nights: {}}}}}",
                           "groups: {g: {donor: {ignore: [owner]}}}",
                           "limits: [{slots: 1}]",
                           "limits: [{per: user}]",
                           "limits: [{per: user, slots: -1}]",
                           "resources: {h_rt: {total: 1}}",
                           "resources: {x: {}}",
                           "windows: {w: {opens: '0 19 * * *'}}",
                           "windows: {w: {opens: '0 0 30 2 *', closes: '* * * * *'}}",
                           "windows: {w: {holidays: [01/02/2027]}}",
                           "windows: {w: {holidays: [2027-02-30]}}",
                           "shares: {projects: {a: 0}}",
                           "projects: {a: {}}\nshares: {projects: {b: 1}}",
                           "queues: {}\n---\nqueues: {}"}) {
    EXPECT_THAT(refusal(text), StartsWith("p.yaml:")) << text;
  }
}

TEST(PolicyFile, VastOnesAreRefused) {
  EXPECT_THAT(refusal(std::string(2 << 20, ' ')), HasSubstr("limit"));
  EXPECT_THAT(refusal("queues: " + std::string(100'000, '[')), StartsWith("p.yaml:"));
  std::string text = "queues:\n  q: {users: &all [" + join(std::vector<std::string>(20'000, "u"), ",") + "]}\n";
  for (int i = 0; i < 900; ++i) append(text, "  q{}: {{users: *all}}\n", i);
  EXPECT_THAT(refusal(text), HasSubstr("aliases"));
}

// The next changes after a time in UTC, as "+" or "-" and a time in UTC.
std::vector<std::string> changes(const std::string& window, const std::string& after, int count) {
  const Policy policy = parse_policy("timezone: Europe/London\nwindows: {w: " + window + "}", "p");
  Time at;
  cctz::parse("%F %R", after, cctz::utc_time_zone(), &at);
  std::vector<std::string> found;
  while (count-- > 0 && (at = policy.windows[0].next_change(at)) != never) {
    found.push_back(cctz::format(policy.windows[0].is_open(at) ? "+%a %d %R" : "-%a %d %R", at, cctz::utc_time_zone()));
  }
  return found;
}

TEST(Windows, RangesJoinUpAndHolidaysAreOpenAllDay) {
  const std::string nights = R"({open: ["Mon-Thu 19:00–08:00", "friday 19:00 - mon 8:00"], holidays: [2027-12-27]})";
  EXPECT_THAT(changes(nights, "2027-12-23 12:00", 5),
              ElementsAre("+Thu 23 19:00", "-Fri 24 08:00", "+Fri 24 19:00", "-Tue 28 08:00", "+Tue 28 19:00"));
  EXPECT_THAT(changes("{open: 'sat,sun'}", "2027-01-01 12:00", 2), ElementsAre("+Sat 02 00:00", "-Mon 04 00:00"));
  EXPECT_THAT(changes("{open: '00:00-24:00'}", "2027-01-01 12:00", 2), testing::IsEmpty());
}

TEST(Windows, CronExpressions) {
  EXPECT_THAT(changes("{opens: '0 19 * * 1-5', closes: '0 23 * * mon-fri'}", "2027-01-01 20:00", 3),
              ElementsAre("-Fri 01 23:00", "+Mon 04 19:00", "-Mon 04 23:00"));
  EXPECT_THAT(changes("{opens: '*/30 9 13 * fri', closes: '10 * * * *'}", "2027-01-09 00:00", 4),
              ElementsAre("+Wed 13 09:00", "-Wed 13 09:10", "+Wed 13 09:30", "-Wed 13 10:10"));
}

TEST(Windows, FollowTheWallClockAcrossItsChanges) {
  EXPECT_THAT(changes("{open: '19:00-08:00'}", "2027-03-27 12:00", 3),
              ElementsAre("+Sat 27 19:00", "-Sun 28 07:00", "+Sun 28 18:00"));
  EXPECT_THAT(changes("{open: '19:00-08:00'}", "2027-10-30 12:00", 3),
              ElementsAre("+Sat 30 18:00", "-Sun 31 08:00", "+Sun 31 19:00"));
  // 01:30 does not exist on the first of these days, and comes twice on the second.
  EXPECT_THAT(changes("{open: '01:30-03:00'}", "2027-03-27 12:00", 2), ElementsAre("+Sun 28 01:00", "-Sun 28 02:00"));
  EXPECT_THAT(changes("{opens: '10 1 * * *', closes: '30 1 * * *'}", "2027-10-30 12:00", 3),
              ElementsAre("+Sun 31 00:10", "-Sun 31 00:30", "+Mon 01 01:10"));
}

}  // namespace
}  // namespace nightjar

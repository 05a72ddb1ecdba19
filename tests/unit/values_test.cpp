#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "core/input_error.hpp"
#include "core/job_files.hpp"
#include "core/resources.hpp"
#include "core/selector.hpp"
#include "core/task_set.hpp"
#include "core/text.hpp"

namespace nightjar {
namespace {

using namespace std::chrono_literals;

template <class Property>
bool holds(Property property) {
  setenv("RC_PARAMS", "seed=1 max_success=500", 0);
  return rc::check(property);
}

ArrayShape array_of(std::string_view range) {
  JobSpec spec;
  *spec.mutable_array() = parse_task_range(range);
  return ArrayShape(spec);
}

std::set<Position> members(const TaskSet& set) {
  std::set<Position> all;
  for (const auto [first, last] : set.runs()) {
    for (Position each = first; each <= last; ++each) all.insert(each);
  }
  return all;
}

TEST(Units, DurationsInEverySpelling) {
  const std::map<std::string, Duration> known{{"90", 90s}, {"1:02:03", 3723s}, {"1::", 1h},
                                              {"::5", 5s}, {"0:90:0", 90min},  {"90m", 90min},
                                              {"2H", 2h},  {"1h30m", 90min},   {"1.5d", 36h}};
  for (const auto& [text, value] : known) EXPECT_EQ(parse_duration(text), value) << text;
  for (const char* text : {"", "abc", "10:00", "1:0:0:0", "-5", "1h30", "::", "1e99", "99999999999999999999"}) {
    EXPECT_FALSE(parse_duration(text)) << text;
  }
}

TEST(Units, LowerCaseSizesAreDecimal) {
  const std::map<std::string, Bytes> known{{"2048", 2048},        {"500k", 500'000},  {"500K", 512'000},
                                           {"2g", 2'000'000'000}, {"2GB", 2LL << 30}, {"2GiB", 2LL << 30},
                                           {"1.5G", 3LL << 29}};
  for (const auto& [text, value] : known) EXPECT_EQ(parse_bytes(text), value) << text;
  for (const char* text : {"", "G", "1X", "-1G", "1,5G", "9999999P"}) EXPECT_FALSE(parse_bytes(text)) << text;
}

TEST(Units, DatesThatDoNotExistAreRefused) {
  const auto now = parse_date_time("2027-01-02", {}).value();
  for (const char* text : {"202703011830", "2703011830", "03011830.00", "2027-03-01T18:30"}) {
    EXPECT_EQ(format_local_time(parse_date_time(text, now).value()), "2027-03-01 18:30:00") << text;
  }
  for (const char* text : {"202702301200", "202713011200", "202701012500", "0101", "01/02/2027", "202701011200.6"}) {
    EXPECT_FALSE(parse_date_time(text, now)) << text;
  }
}

TEST(TaskRanges, SpellingsAndMistakes) {
  EXPECT_EQ(format_task_range(parse_task_range("3")), "3-3:1");
  EXPECT_EQ(format_task_range(parse_task_range("1:3")), "1-3:1");
  EXPECT_EQ(format_task_range(parse_task_range("1-10:4")), "1-10:4");
  for (const char* text : {"5-1", "0-3", "1-3:0", "x", "", "1-", "1-2-3", "1,2", "1:2:3", "1-99999999999"}) {
    EXPECT_THROW(std::ignore = parse_task_range(text), InputError) << text;
  }
}

TEST(TaskRanges, PrintAsGridEngineDoes) {
  EXPECT_EQ(array_of("1-9").format(TaskSet(0, 8) - TaskSet(1, 2)), "1,4-9:1");
  EXPECT_EQ(array_of("1-9").format({2, 3}), "3,4");
  EXPECT_EQ(array_of("1-10:2").format({2, 4}), "5-9:2");
}

TEST(TaskSets, AgreeWithPlainSets) {
  EXPECT_TRUE(holds([](const std::vector<std::tuple<bool, bool, std::uint8_t>>& steps) {
    std::array<TaskSet, 2> sets;
    std::array<std::set<Position>, 2> plain;
    for (const auto& [second, erase, number] : steps) {
      const Position position = number % 24U;
      erase ? sets.at(second).erase(position) : sets.at(second).insert(position);
      erase ? void(plain.at(second).erase(position)) : void(plain.at(second).insert(position));
    }
    std::set<Position> either, only_first, both;
    std::ranges::set_union(plain[0], plain[1], std::inserter(either, either.end()));
    std::ranges::set_difference(plain[0], plain[1], std::inserter(only_first, only_first.end()));
    std::ranges::set_intersection(plain[0], plain[1], std::inserter(both, both.end()));
    RC_ASSERT(members(sets[0] | sets[1]) == either);
    RC_ASSERT(members(sets[0] - sets[1]) == only_first);
    RC_ASSERT(members(sets[0] & sets[1]) == both);
    RC_ASSERT(sets[0].first_outside(sets[1]).value_or(99) == (only_first.empty() ? 99 : *only_first.begin()));
    RC_ASSERT(((sets[0] - sets[1]) | (sets[0] & sets[1])) == TaskSet::from_pairs(sets[0].to_pairs()));
  }));
}

TEST(TaskSets, SelectionIsTheMeetingOfTwoRanges) {
  EXPECT_TRUE(holds([](const std::array<std::uint8_t, 6>& numbers) {
    const auto range = [&](std::size_t at) {
      const int first = numbers.at(at) % 30 + 1;
      return formatted("{}-{}:{}", first, first + numbers.at(at + 1) % 60, numbers.at(at + 2) % 7 + 1);
    };
    const ArrayShape shape = array_of(range(0));
    const TaskRange asked = parse_task_range(range(3));
    std::set<Position> expected;
    for (const Position each : members(shape.all())) {
      const TaskNumber task = shape.number_at(each);
      if (task >= asked.first() && task <= asked.last() && (task - asked.first()) % asked.step() == 0)
        expected.insert(each);
    }
    RC_ASSERT(members(shape.select(asked)) == expected);
  }));
}

TEST(TaskSets, AScatteredSelectionIsRefusedRatherThanExpanded) {
  EXPECT_THROW(std::ignore = array_of("1-2000000000").select(parse_task_range("1-2000000000:2")), InputError);
}

TEST(Selectors, OnlyAnAllDigitWordIsAnId) {
  EXPECT_EQ(parse_selector("12").id(), 12);
  EXPECT_EQ(format_task_range(parse_selector("12.3-7:2").tasks()), "3-7:2");
  EXPECT_EQ(parse_selector("7fa3").name(), "7fa3");
  EXPECT_EQ(parse_selector("1.sh").name(), "1.sh");
}

TEST(Resources, MemoryIsTheLargestOfThreeRequests) {
  Needs needs;
  for (const auto& [name, value] : {std::pair("mf", "1G"), std::pair("h_rss", "3G"), std::pair("h_vmem", "2G")}) {
    ResourceRequest& request = *needs.add_resources();
    request.set_name(name);
    request.set_value(value);
  }
  const Demand demand = demand_of(needs);
  EXPECT_EQ(demand.memory, 3LL << 30);
  EXPECT_EQ(demand.address_space_limit, 2LL << 30);
}

TEST(Resources, Expressions) {
  EXPECT_TRUE(matches_expression("*64*", "lx-amd64"));
  EXPECT_TRUE(matches_expression("a|NODE1", "node1"));
  EXPECT_FALSE(matches_expression("node*&!node1", "node1"));
}

TEST(JobFiles, PathsExpandAndNamesAreMadeSafe) {
  JobRecord job;
  job.set_id(7);
  job.mutable_owner()->set_name("ann");
  job.mutable_spec()->set_name("../a b");
  const auto output = [&](const std::string& asked) {
    job.mutable_spec()->set_stdout_path(asked);
    return stream_file({job, 1, "node1", "/home/ann"}, Stream::output).path;
  };
  EXPECT_EQ(output(""), "/home/ann/_._a_b.o7");
  EXPECT_EQ(output("$USER-$JOB_ID.$TASK_ID.${JOB_ID}"), "/home/ann/ann-7.0.${JOB_ID}");
  EXPECT_EQ(output(":/x/y"), "/x/y");
  EXPECT_EQ(output("node2:/b,node1:/a"), "/a");
  EXPECT_EQ(output("run_09:30,b.log"), "/home/ann/run_09:30,b.log");
}

}  // namespace
}  // namespace nightjar

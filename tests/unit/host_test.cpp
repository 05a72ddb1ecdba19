#include <gmock/gmock.h>
#include <unistd.h>

#include "core/outcome.hpp"
#include "execd/agent.hpp"
#include "execd/record_file.hpp"
#include "wire/frame.hpp"

namespace nightjar {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

AttemptKey attempt(std::uint64_t job) { return {JobId{job}, 1, 1}; }

shepherd::Record record_of(std::uint64_t job, bool ended) {
  shepherd::Record record;
  *record.mutable_attempt()->mutable_id() = id_of(attempt(job));
  if (ended) record.mutable_attempt()->mutable_outcome()->set_exit_status(3);
  return record;
}

class HostAgent : public testing::Test, public Agent::Actions {
 protected:
  void launch(std::uint64_t job) {
    shepherd::Instruction instruction;
    *instruction.mutable_launch()->mutable_id() = id_of(attempt(job));
    agent.launch(instruction, {});
  }

  ShepherdName start_shepherd() override {
    if (started == 2) throw std::runtime_error("cannot fork");
    return "s" + std::to_string(++started);
  }
  void instruct(const ShepherdName& name, const shepherd::Instruction& /*instruction*/) override {
    instructed.push_back(name);
  }
  void dismiss(const ShepherdName& name) override { dismissed.push_back(name); }
  void report(const AttemptReport& report) override { endings.push_back(report.outcome().ending()); }

  Agent agent{*this};
  int started = 0;
  std::vector<ShepherdName> instructed;
  std::vector<ShepherdName> dismissed;
  std::vector<Ending> endings;
};

TEST_F(HostAgent, AShepherdIsReusedOnlyOnceItsOutcomeIsRecorded) {
  launch(1);
  agent.heard("s1", record_of(1, true));
  launch(2);
  agent.recorded(attempt(1));
  launch(3);
  EXPECT_THAT(instructed, ElementsAre("s1", "s2", "s1"));
}

TEST_F(HostAgent, ARepeatedOrderStartsNothing) {
  launch(1);
  launch(1);
  EXPECT_THAT(instructed, ElementsAre("s1"));
}

TEST_F(HostAgent, AnOutcomeLeftOnDiskIsKeptUntilRecorded) {
  agent.lost("old", record_of(1, true), {});
  EXPECT_EQ(agent.known_attempts().at(0).outcome().exit_status(), 3);
  EXPECT_THAT(dismissed, IsEmpty());
  agent.recorded(attempt(1));
  EXPECT_THAT(dismissed, ElementsAre("old"));
  EXPECT_THAT(agent.known_attempts(), IsEmpty());
}

TEST_F(HostAgent, ADeadShepherdsRecordSaysWhetherItsTaskStarted) {
  launch(1);
  launch(2);
  agent.lost("s1", record_of(1, false), {});
  agent.lost("s2", record_of(99, true), {});
  launch(3);
  EXPECT_THAT(endings, ElementsAre(LOST, NOT_DELIVERED, HOST_FAULT));
}

TEST(RecordFile, ATornRecordReadsAsEmpty) {
  const std::string path = testing::TempDir() + random_name();
  const Fd file = create_record_file(path);
  EXPECT_FALSE(read_record(path).has_attempt());
  write_record(file.get(), record_of(7, true));
  EXPECT_EQ(read_record(path).attempt().id().job(), 7);
  ASSERT_EQ(pwrite(file.get(), "\x09", 1, 13), 1);
  EXPECT_FALSE(read_record(path).has_attempt());
  unlink(path.c_str());
}

void feed(FrameReader& reader, char byte) {
  reader.space().front() = byte;
  reader.arrived(1);
}

TEST(Frames, AreCutOutHoweverTheBytesArrive) {
  shepherd::Record large;
  large.set_workspace(std::string(20'000, 'x'));
  std::string stream;
  for (const auto& record : {large, shepherd::Record(), record_of(1, false)}) append_frame(stream, record);
  FrameReader reader;
  std::vector<std::string> frames;
  for (const char byte : stream) {
    feed(reader, byte);
    if (const auto frame = reader.next()) frames.emplace_back(*frame);
  }
  EXPECT_THAT(frames, ElementsAre(large.SerializeAsString(), "", record_of(1, false).SerializeAsString()));
}

TEST(Frames, AnOversizedOneIsRefusedFromItsHeader) {
  FrameReader reader;
  for (int i = 0; i < 4; ++i) feed(reader, '\xff');
  EXPECT_THROW(std::ignore = reader.next(), std::length_error);
}

}  // namespace
}  // namespace nightjar

#include "cli/campaign/task_walk.hpp"

#include <future>

namespace nightjar {

void for_each_task(Connection& connection, const JobRecord& job, const TaskSet& wanted, bool with_usage,
                   const TaskVisitor& visit) {
  constexpr std::size_t page_bytes = 1U << 20U;
  const ArrayShape shape(job.spec());
  const auto page_after = [&](TaskNumber task, std::size_t rows) {
    wire::Request request;
    request.mutable_collect()->set_job(job.id());
    request.mutable_collect()->set_after_task(task);
    request.mutable_collect()->set_with_usage(with_usage);
    request.mutable_collect()->set_rows(static_cast<std::uint32_t>(rows));
    return std::async(std::launch::async, [&connection, request] { return connection.ask(request); });
  };
  Position next = wanted.runs().front().first;
  const Position end = wanted.runs().back().last + 1;
  const auto visit_up_to = [&](Position stop, const AttemptRecord* record) {
    for (; next < std::min(stop, end); ++next) {
      if (wanted.contains(next)) visit(shape.number_at(next), record);
    }
  };
  for (auto coming = page_after(shape.number_at(next) - 1, std::min(wanted.size(), 256U)); coming.valid();) {
    const wire::Reply reply = coming.get();
    const auto& records = reply.collected().outcomes();
    if (!records.empty() && shape.position_of(records.rbegin()->last_task()) + 1 < end)
      coming = page_after(records.rbegin()->last_task(),
                          1 + page_bytes * static_cast<std::size_t>(records.size()) / reply.ByteSizeLong());
    for (const AttemptRecord& record : records) {
      visit_up_to(shape.position_of(record.id().task()), nullptr);
      visit_up_to(shape.position_of(record.last_task()) + 1, &record);
    }
  }
  visit_up_to(end, nullptr);
}

}  // namespace nightjar

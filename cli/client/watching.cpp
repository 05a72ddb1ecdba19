#include "cli/client/watching.hpp"

#include "cli/client/json_values.hpp"

namespace nightjar {

wire::Overview overview_of(Connection& connection, Duration span) {
  wire::Request request;
  request.mutable_overview()->set_span_us(span.count());
  return connection.ask(request).overview();
}

wire::ClusterStatus status_without_hosts(Connection& connection) {
  wire::Request request;
  request.mutable_status()->set_without_hosts(true);
  return connection.ask(request).status();
}

wire::JobLines find_jobs(Connection& connection, const wire::Search& search) {
  const Duration deadline = since_boot() + std::chrono::milliseconds(100);
  wire::Request request;
  wire::Search& rest = *request.mutable_search() = search;
  for (wire::JobLines found;;) {
    const wire::JobLines page = connection.ask(request).job_lines();
    found.mutable_jobs()->MergeFrom(page.jobs());
    found.set_continue_before(page.continue_before());
    rest.set_before_job(page.continue_before());
    rest.set_limit(rest.limit() - static_cast<std::uint32_t>(page.jobs_size()));
    if (rest.limit() == 0 || rest.before_job() == 0 || since_boot() > deadline) return found;
  }
}

wire::News await_news(Connection& connection, std::uint64_t cursor, int interrupt) {
  wire::Request request;
  request.mutable_follow()->set_cursor(cursor);
  return connection.ask(request, interrupt).news();
}

std::string to_json(const wire::JobLine& job) {
  json::object object = summary_object(job.summary());
  object.insert(
      {{"name", text(job.name())}, {"owner", text(job.owner())}, {"submitted_at", time_or_null(job.submitted_us())}});
  return json::serialize(object);
}

std::string to_json(const wire::Overview::Queue& queue) {
  return json::serialize(json::object{{"name", queue.name()},
                                      {"order", queue.order()},
                                      {"window", text_or_null(queue.window())},
                                      {"open", queue.open()},
                                      {"slots", queue.slots()},
                                      {"used_slots", queue.used_slots()},
                                      {"waiting_tasks", queue.waiting_tasks()},
                                      {"running_tasks", queue.running_tasks()},
                                      {"suspended_tasks", queue.suspended_tasks()}});
}

std::string to_json(const wire::Overview& overview, const wire::ClusterStatus& status) {
  const auto parsed = [](const auto& each) { return json::parse(to_json(each)); };
  const auto sample = [](const wire::Overview::Sample& each) {
    return json::object{{"at", time_or_null(each.at_us())},
                        {"slots", each.slots()},
                        {"used_slots", each.used_slots()},
                        {"waiting_tasks", each.waiting_tasks()}};
  };
  const auto share = [](const wire::Overview::Share& each) {
    return json::object{{"kind", each.is_project() ? "project" : "user"},
                        {"name", text(each.name())},
                        {"share", each.share()},
                        {"recent_slot_hours", each.slot_seconds() / 3600},
                        {"used_slots", each.used_slots()}};
  };
  const auto whole = [](double number) { return static_cast<std::int64_t>(number); };
  return json::serialize(json::object{{"at", time_or_null(overview.now().at_us())},
                                      {"leader", status.leader()},
                                      {"slots", whole(overview.now().slots())},
                                      {"used_slots", whole(overview.now().used_slots())},
                                      {"waiting_tasks", whole(overview.now().waiting_tasks())},
                                      {"running_tasks", status.running_tasks()},
                                      {"unfinished_jobs", status.jobs()},
                                      {"hosts", overview.hosts()},
                                      {"connected_hosts", overview.connected_hosts()},
                                      {"policy_version", status.policy_version()},
                                      {"queues", array_of(overview.queues(), parsed)},
                                      {"windows", array_of(status.windows(), parsed)},
                                      {"shares", array_of(overview.shares(), share)},
                                      {"series", array_of(overview.series(), sample)}});
}

}  // namespace nightjar

// What tasks leave: their rows of results, their logs and their files.

#include <bit>
#include <random>

#include "cli/campaign/result_table.hpp"
#include "cli/campaign/task_walk.hpp"
#include "cli/client/requests.hpp"
#include "cli/files/results.hpp"
#include "core/limits.hpp"
#include "core/staging.hpp"
#include "web/call.hpp"

namespace nightjar {
namespace {

using SharedPoints = std::shared_ptr<const std::optional<Points>>;

// A large table takes longer to fetch than a page may, so the last two are kept. A job's points never change.
SharedPoints points_of(Call& call, const JobRecord& job) {
  static std::mutex mutex;
  static std::deque<std::pair<std::uint64_t, SharedPoints>> kept;
  if (!job.spec().has_sweep()) return std::make_shared<std::optional<Points>>();
  if (const std::lock_guard lock(mutex); true) {
    for (const auto& [id, points] : kept) {
      if (id == job.id()) return points;
    }
  }
  const SharedPoints points = std::make_shared<std::optional<Points>>(
      std::in_place, design_of(call.connection, JobId{job.id()}), job.spec().sweep().seed());
  const std::lock_guard lock(mutex);
  kept.emplace_front(job.id(), points);
  kept.resize(std::min<std::size_t>(kept.size(), 2));
  return points;
}

Sink sink_of(Call& call) { return std::bind_front(&Exchange::write, &call.http); }

// At random, since every nth point of a grid would all share some of its values. Tasks start in order, so it is drawn
// from those that have been reached.
std::set<TaskNumber> sample_of(const JobDetail& job, std::uint32_t size) {
  const ArrayShape shape(job.record().spec());
  const JobSummary& summary = job.summary();
  const std::uint64_t reached =
      std::bit_ceil(std::uint64_t{summary.succeeded()} + summary.failed() + summary.running() + summary.in_error());
  const auto among =
      static_cast<std::uint32_t>(std::min<std::uint64_t>(shape.size(), std::max<std::uint64_t>(size, reached)));
  std::mt19937_64 random(job.record().id());
  std::set<TaskNumber> tasks;
  for (Position each = among - std::min(among, size); each < among; ++each) {
    if (!tasks.insert(shape.number_at(static_cast<Position>(random() % (each + 1)))).second)
      tasks.insert(shape.number_at(each));
  }
  return tasks;
}

void list_tasks(Call& call) {
  const JobDetail job = call.own_job();
  const ArrayShape shape(job.record().spec());
  const std::size_t which = call.choice("select", {"all", "failed", "sample"});
  const std::uint32_t limit = call.limit();
  auto first = static_cast<Position>(call.number("cursor", 0, 0, shape.size() - 1));
  const SharedPoints points = points_of(call, job.record());
  call.http.begin(200, "application/json");
  call.http.write(R"({"tasks":)");
  const auto table = ResultTable::as_json(*points, sink_of(call));
  Position next = shape.size();
  if (which == 0) {
    next = first + std::min(limit, shape.size() - first);
    for_each_task(call.connection, job.record(), {first, next - 1}, false,
                  std::bind_front(&ResultTable::add, table.get()));
  } else {
    wire::Request request;
    wire::Collect& query = *request.mutable_collect();
    query.set_job(job.record().id());
    query.set_rows(limit);
    query.set_only_failed(which == 1);
    query.set_after_task(shape.number_at(first) - 1);
    for (const TaskNumber task : which == 2 ? sample_of(job, limit) : std::set<TaskNumber>()) query.add_tasks(task);
    const wire::Collected page = call.connection.ask(request).collected();
    std::uint32_t rows = 0;
    for (const AttemptRecord& record : page.outcomes()) {
      const Position end = shape.position_of(which == 1 ? record.last_task() : record.id().task()) + 1;
      for (first = std::max(first, shape.position_of(record.id().task())); first < end && rows < limit; ++rows)
        table->add(shape.number_at(first++), &record);
    }
    if (which == 1 && (rows == limit || page.ByteSizeLong() > limits::piece_bytes)) next = first;
  }
  table->finish();
  call.http.write(formatted(",\"next\":{}}}\n", next < shape.size() ? formatted(R"("{}")", next) : "null"));
}

void write_table(Call& call) {
  const JobRecord job = call.own_job().record();
  constexpr std::uint32_t most_rows = 10'000'000;  // They wait in a temporary file.
  if (ArrayShape(job.spec()).size() > most_rows)
    throw InputError(formatted("the table has over {} rows; use `nightjar collect`", most_rows));
  const auto turn = call.places.take("downloads of tables", 2, Connection::usual_patience);
  std::size_t rows = 0;
  const SharedPoints points = points_of(call, job);
  call.attach("text/csv; charset=utf-8", formatted("{}-{}.csv", job.spec().name(), job.id()));
  const auto table = ResultTable::as_csv(*points, sink_of(call));
  for_each_task(call.connection, job, ArrayShape(job.spec()).all(), false,
                [&](TaskNumber task, const AttemptRecord* record) {
                  if (++rows % 4096 == 0 && wait_readable(call.http.departure(), Duration{})) throw Hangup(false);
                  table->add(task, record);
                });
  table->finish();
}

void read_stored(Call& call, const wire::ReadLog& query, wire::LogPiece& piece) {
  struct Enough {};
  const Results& results = piece.stored().results();
  const Bundle& bundle = query.errors() ? results.errors() : results.output();
  const std::int64_t size = bundle.is_plain() ? std::ssize(bundle.content())
                                              : static_cast<std::int64_t>(bundle.unpacked_bytes()) - cost_of_an_entry;
  std::int64_t skipped =
      query.offset() < 0 ? std::max<std::int64_t>(0, size + query.offset()) : std::min(size, query.offset());
  piece.set_offset(static_cast<std::uint64_t>(skipped));
  piece.set_size(static_cast<std::uint64_t>(size));
  std::string& data = *piece.mutable_data();
  try {
    read_stream(call.connection, piece.stored(), query.errors() ? Stream::error : Stream::output,
                [&](std::string_view bytes) {
                  const std::int64_t unwanted = std::min(skipped, std::ssize(bytes));
                  skipped -= unwanted;
                  if (data.append(bytes.substr(static_cast<std::size_t>(unwanted))).size() > limits::log_piece_bytes)
                    throw Enough();
                });
  } catch (const Enough&) {
    data.resize(limits::log_piece_bytes);
  }
}

// A piece that ends within a character leaves that to the next.
std::string_view whole_characters(std::string_view bytes) {
  for (std::size_t back = 1; back <= std::min<std::size_t>(3, bytes.size() - 1) && !bytes.empty(); ++back) {
    const auto length =
        static_cast<std::size_t>(std::countl_one(static_cast<unsigned char>(bytes[bytes.size() - back])));
    if (length != 1) return length > back ? bytes.substr(0, bytes.size() - back) : bytes;
  }
  return bytes;
}

void read_log(Call& call) {
  const JobRecord job = call.own_job().record();
  wire::Request request;
  wire::ReadLog& query = *request.mutable_read_log();
  query.set_job(job.id());
  query.set_task(call.task_of(job));
  query.set_errors(call.choice("stream", {"stdout", "stderr"}) == 1);
  query.set_offset(call.number("offset", 0, -INT64_MAX, INT64_MAX));
  query.set_waits(call.choice("wait", {"false", "true"}) == 1);
  wire::LogPiece piece = call.connection.ask(request, query.waits() ? call.http.departure() : -1).log();
  if (piece.has_stored()) read_stored(call, query, piece);
  const bool goes_on = piece.is_running() || piece.offset() + piece.data().size() < piece.size();
  const std::string_view data = goes_on ? whole_characters(piece.data()) : piece.data();
  call.answer_with({{"text", text(data)},
                    {"offset", piece.offset()},
                    {"next_offset", piece.offset() + data.size()},
                    {"size", piece.size()},
                    {"attempt", piece.attempt()},
                    {"running", piece.is_running()},
                    {"note", text_or_null(piece.note())}});
}

void for_each_result(Call& call, const JobRecord& job, TaskNumber first, TaskNumber last,
                     const std::function<void(const StoredResult&)>& visit) {
  bool has_any = false;
  for (auto page = list_results(call.connection, {JobId{job.id()}, first, 0}, last, true); !page.empty();
       page = list_results(call.connection, key_of(page.back()), last, true)) {
    for (const StoredResult& result : page) {
      if (result.decisive() && result.results().files().bytes() > 0) has_any = true, visit(result);
    }
  }
  if (!has_any) throw InputError(Fault::not_found, "no files have come back, or they are no longer kept");
}

void write_files(Call& call) {
  const JobRecord job = call.own_job().record();
  const bool is_of_one = call.operands.size() > 1;
  const TaskNumber first = is_of_one ? call.task_of(job) : 1;
  const TaskNumber last = is_of_one ? first : limits::task_number;
  const Sink sink = sink_of(call);
  if (const auto name = call.text("name")) {
    call.attach("application/octet-stream", leaf_of(*name));
    return for_each_result(call, job, first, last, [&](const StoredResult& result) {
      if (!read_output_file(call.connection, result, *name, sink))
        throw InputError(Fault::not_found, formatted("the task sent back no file {}", cited(*name)));
    });
  }
  call.attach("application/x-tar",
              formatted("{}-{}{}.tar", job.spec().name(), job.id(), is_of_one ? formatted(".{}", first) : ""));
  Repacker archive(sink);
  for_each_result(call, job, first, last, [&](const StoredResult& result) {
    repack_files(call.connection, result, archive,
                 formatted("job-{}{}", job.id(), job.spec().has_array() ? formatted("/{}", result.task()) : ""));
  });
  archive.finish();
}

}  // namespace

std::vector<Route> output_routes() {
  return {{"GET", "/api/v1/jobs/*/tasks", {"select", "cursor", "limit"}, list_tasks},
          {"GET", "/api/v1/jobs/*/results.csv", {}, write_table, patience_for_files},
          {"GET", "/api/v1/jobs/*/files", {}, write_files, patience_for_files},
          {"GET", "/api/v1/jobs/*/tasks/*/files", {"name"}, write_files, patience_for_files},
          {"GET", "/api/v1/jobs/*/tasks/*/log", {"stream", "offset", "wait"}, read_log, Connection::usual_patience}};
}

}  // namespace nightjar

#include "cli/campaign/result_table.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>

#include "cli/campaign/csv.hpp"
#include "cli/client/json.hpp"
#include "core/input_error.hpp"
#include "core/limits.hpp"
#include "core/outcome.hpp"
#include "wire/posix.hpp"

namespace nightjar {
namespace {

constexpr std::array own_columns{"outcome", "exit_status", "host", "started_at", "wallclock_s", "cpu_s", "cause"};

std::string_view verdict_of(const AttemptRecord* record) {
  if (record == nullptr) return "missing";
  if (!record->decisive()) return "error";
  const Outcome& outcome = record->outcome();
  return is_success(outcome)                                       ? "succeeded"
         : outcome.started_us() == 0 && record->id().number() == 0 ? "cancelled"
                                                                   : "failed";
}

std::string seconds_text(std::int64_t microseconds) {
  return formatted("{}.{:06}", microseconds / 1'000'000, microseconds % 1'000'000);
}

// Its header must name every result, so the rows wait in a temporary file until the last has been seen.
class CsvTable final : public ResultTable {
 public:
  CsvTable(const std::optional<Points>& points, Sink sink) : points_(points), sink_(std::move(sink)) {
    if (!rows_) throw_errno("cannot make a temporary file");
  }

  void add(TaskNumber task, const AttemptRecord* record) override {
    line_ = std::to_string(task);
    if (points_) {
      for (const std::string& value : points_->values_of(task)) add_cell(value);
      add_cell(std::to_string(points_->seed_of(task)));
    }
    const Outcome& outcome = (record != nullptr ? *record : AttemptRecord::default_instance()).outcome();
    add_cell(verdict_of(record));
    add_cell(outcome.has_exit_status() ? std::to_string(outcome.exit_status()) : "");
    add_cell(record != nullptr ? std::string_view(record->host()) : "");
    if (outcome.started_us() == 0) {
      line_ += ",,,";
    } else {
      append(line_, ",{},{},{}", iso_time(outcome.started_us()), seconds_text(wallclock(outcome).count()),
             seconds_text(outcome.usage().user_us()));
    }
    add_cell(outcome.cause());
    std::ranges::fill(cells_, std::string_view());
    for (const auto& [name, value] : values_in(record)) cells_[column_of(name)] = value;
    for (const std::string_view cell : cells_) add_cell(cell);
    const std::array<std::uint32_t, 2> sizes{static_cast<std::uint32_t>(line_.size()),
                                             static_cast<std::uint32_t>(cells_.size())};
    std::fwrite(sizes.data(), sizeof sizes, 1, rows_.get());
    std::fwrite(line_.data(), 1, line_.size(), rows_.get());
  }

  void finish() override {
    if (std::fflush(rows_.get()) != 0 || std::ferror(rows_.get()) != 0) throw_errno("cannot write a temporary file");
    sink_(csv_line(header()));
    std::fseek(rows_.get(), 0, SEEK_SET);
    for (std::array<std::uint32_t, 2> sizes{}; std::fread(sizes.data(), sizeof sizes, 1, rows_.get()) == 1;) {
      line_.resize(sizes[0]);
      if (std::fread(line_.data(), 1, line_.size(), rows_.get()) != line_.size())
        throw_errno("cannot read a temporary file");
      sink_(line_.append(cells_.size() - sizes[1], ',') += '\n');
    }
  }

 private:
  void add_cell(std::string_view cell) { append_csv_cell(line_ += ',', cell); }

  std::size_t column_of(std::string_view name) {
    if (const auto found = columns_.find(name); found != columns_.end()) return found->second;
    if (columns_.size() == limits::variables)
      throw InputError(formatted("the tasks wrote more than {} different names; use --json", limits::variables));
    cells_.emplace_back();
    return columns_.emplace(name, columns_.size()).first->second;
  }

  // The columns that every table has keep their names, and one of the user's that would clash gets a prefix.
  [[nodiscard]] std::vector<std::string> header() const {
    std::vector<std::string> names{"task"};
    const auto add = [&](std::string name, const char* prefix) {
      while (std::ranges::contains(names, name) || std::ranges::contains(own_columns, name)) name.insert(0, prefix);
      names.push_back(std::move(name));
    };
    if (points_) {
      for (const std::string& name : points_->names()) add(name, "parameter_");
      names.emplace_back(seed_variable);
    }
    names.insert(names.end(), own_columns.begin(), own_columns.end());
    std::vector<std::string> results(columns_.size());
    for (const auto& [name, column] : columns_) results[column] = name;
    for (const std::string& name : results) add(name, "result_");
    return names;
  }

  const std::optional<Points>& points_;
  Sink sink_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> rows_{std::tmpfile(), std::fclose};
  std::map<std::string, std::size_t, std::less<>> columns_;
  std::vector<std::string_view> cells_;
  std::string line_;
};

class JsonTable final : public ResultTable {
 public:
  JsonTable(const std::optional<Points>& points, Sink sink) : points_(points), array_(std::move(sink)) {}

  void add(TaskNumber task, const AttemptRecord* record) override {
    std::string object = formatted(R"({{"task":{},"parameters":{{)", task);
    const auto values = points_ ? points_->values_of(task) : std::vector<std::string>();
    for (std::size_t at = 0; at < values.size(); ++at)
      append(object, R"({}"{}":{})", at == 0 ? "" : ",", points_->names()[at], json_text(values[at]));
    const Outcome& outcome = (record != nullptr ? *record : AttemptRecord::default_instance()).outcome();
    const bool has_run = outcome.started_us() != 0;
    append(
        object,
        R"(}},"seed":{},"outcome":"{}","exit_status":{},"host":{},"started_at":{},"wallclock_s":{},"cpu_s":{},"cause":{},"results":{{)",
        points_ ? formatted(R"("{}")", points_->seed_of(task)) : "null", verdict_of(record),
        outcome.has_exit_status() ? std::to_string(outcome.exit_status()) : "null",
        record != nullptr && !record->host().empty() ? json_text(record->host()) : "null",
        has_run ? '"' + iso_time(outcome.started_us()) + '"' : "null",
        has_run ? seconds_text(wallclock(outcome).count()) : "null",
        has_run ? seconds_text(outcome.usage().user_us()) : "null",
        outcome.cause().empty() ? "null" : json_text(outcome.cause()));
    std::map<std::string_view, std::string_view> results;
    for (const auto& [name, value] : values_in(record)) results[name] = value;
    for (const auto& [name, value] : results)
      append(object, "{}{}:{}", object.back() == '{' ? "" : ",", json_text(name), json_text(value));
    array_.add(object += "}}");
  }

  void finish() override { array_.finish(); }

 private:
  const std::optional<Points>& points_;
  JsonArrayPrinter array_;
};

}  // namespace

std::unique_ptr<ResultTable> ResultTable::as_csv(const std::optional<Points>& points, Sink sink) {
  return std::make_unique<CsvTable>(points, std::move(sink));
}

std::unique_ptr<ResultTable> ResultTable::as_json(const std::optional<Points>& points, Sink sink) {
  return std::make_unique<JsonTable>(points, std::move(sink));
}

const ResultTable::Values& ResultTable::values_in(const AttemptRecord* record) {
  values_.clear();
  std::string_view text = record != nullptr ? std::string_view(record->outcome().values()) : "";
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  bool has_stray_line = false;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    const auto equals = line.find('=');
    const std::string_view name = trim(line.substr(0, equals));
    if (trim(line).empty() || name.starts_with('#')) continue;
    if (equals == std::string_view::npos || name.empty()) {
      has_stray_line = true;
    } else {
      values_.emplace_back(name, trim(line.substr(equals + 1)));
    }
  }
  stray_ += has_stray_line ? 1 : 0;
  return values_;
}

}  // namespace nightjar

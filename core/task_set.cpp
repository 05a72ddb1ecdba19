#include "core/task_set.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>

#include "core/input_error.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"

namespace nightjar {

TaskSet TaskSet::from_pairs(const Pairs& pairs) {
  TaskSet set;
  for (int i = 0; i + 1 < pairs.size(); i += 2) set.runs_.push_back({pairs[i], pairs[i + 1]});
  return set;
}

TaskSet::Pairs TaskSet::to_pairs() const {
  Pairs pairs;
  for (const Run& run : runs_) {
    pairs.Add(run.first);
    pairs.Add(run.last);
  }
  return pairs;
}

std::uint32_t TaskSet::size() const {
  std::uint32_t total = 0;
  for (const Run& run : runs_) total += run.last - run.first + 1;
  return total;
}

std::size_t TaskSet::first_run_reaching(Position position) const {
  return static_cast<std::size_t>(std::ranges::lower_bound(runs_, position, {}, &Run::last) - runs_.begin());
}

bool TaskSet::contains(Position position) const {
  const auto index = first_run_reaching(position);
  return index < runs_.size() && runs_[index].first <= position;
}

std::optional<Position> TaskSet::first_outside(const TaskSet& excluded) const {
  for (const Run& run : runs_) {
    if (!excluded.contains(run.first)) return run.first;
    const Position last_excluded = excluded.runs_[excluded.first_run_reaching(run.first)].last;
    if (last_excluded < run.last) return last_excluded + 1;
  }
  return std::nullopt;
}

void TaskSet::insert(Position position) {
  if (contains(position)) return;
  auto run = runs_.begin() + static_cast<std::ptrdiff_t>(first_run_reaching(position));
  if (run != runs_.end() && run->first == position + 1) {
    run->first = position;
  } else {
    run = runs_.insert(run, {position, position});
  }
  if (run != runs_.begin() && std::prev(run)->last + 1 == position) {
    std::prev(run)->last = run->last;
    runs_.erase(run);
  }
}

void TaskSet::append(Run run) {
  if (empty() || run.first > runs_.back().last + 1) return runs_.push_back(run);
  runs_.back().last = std::max(runs_.back().last, run.last);
}

void TaskSet::erase(Position position) {
  if (!contains(position)) return;
  const auto run = runs_.begin() + static_cast<std::ptrdiff_t>(first_run_reaching(position));
  if (run->first == run->last) {
    runs_.erase(run);
  } else if (position == run->first) {
    ++run->first;
  } else if (position == run->last) {
    --run->last;
  } else {
    const Run before{run->first, position - 1};
    run->first = position + 1;
    runs_.insert(run, before);
  }
}

TaskSet TaskSet::operator|(const TaskSet& other) const {
  std::vector<Run> both;
  std::ranges::merge(runs_, other.runs_, std::back_inserter(both), {}, &Run::first, &Run::first);
  TaskSet result;
  for (const Run& run : both) result.append(run);
  return result;
}

TaskSet TaskSet::operator-(const TaskSet& other) const {
  TaskSet result;
  for (Run run : runs_) {
    for (auto i = other.first_run_reaching(run.first); i < other.runs_.size() && other.runs_[i].first <= run.last;
         ++i) {
      if (other.runs_[i].first > run.first) result.runs_.push_back({run.first, other.runs_[i].first - 1});
      run.first = other.runs_[i].last + 1;
    }
    if (run.first <= run.last) result.runs_.push_back(run);
  }
  return result;
}

ArrayShape::ArrayShape(const JobSpec& spec) : is_array_(spec.has_array()) {
  if (!is_array_) return;
  first_ = spec.array().first();
  step_ = spec.array().step();
  size_ = (spec.array().last() - first_) / step_ + 1;
}

TaskSet ArrayShape::select(const TaskRange& range) const {
  const std::uint64_t last = std::min(range.last(), number_at(size_ - 1));
  // The common members of two progressions form a third; walk the sparser one to find where it begins.
  const bool walk_own = step_ > range.step();
  const std::uint64_t pace = walk_own ? step_ : range.step();
  const std::uint64_t stride = std::lcm<std::uint64_t>(step_, range.step());
  const std::uint64_t lowest = std::max(first_, range.first());
  std::uint64_t task = walk_own ? first_ : range.first();
  task += (lowest - task + pace - 1) / pace * pace;
  for (; task <= last && ((task - first_) % step_ != 0 || (task - range.first()) % range.step() != 0); task += pace) {
    if (task > lowest + stride) return {};
  }
  if (task > last) return {};

  const auto position = [this](std::uint64_t number) { return position_of(static_cast<TaskNumber>(number)); };
  if (stride == step_) return {position(task), position(last)};
  if ((last - task) / stride >= limits::separate_tasks) {
    throw InputError(formatted("a range with a step may pick at most {} tasks", limits::separate_tasks));
  }
  TaskSet picked;
  for (; task <= last; task += stride) picked.insert(position(task));
  return picked;
}

TaskSet ArrayShape::overlapping(const ArrayShape& other, const TaskSet& tasks) const {
  TaskSet found;
  for (const auto [first, last] : tasks.runs()) {
    const Position from = position_of(std::max(first_, other.number_at(first)));
    const Position to = std::min(size_ - 1, position_of(std::max(first_, other.number_at(last) + other.step_ - 1)));
    if (from <= to) found.append({from, to});
  }
  return found;
}

std::string ArrayShape::format(const TaskSet& tasks) const {
  std::string out;
  if (!is_array_) return out;
  for (const auto [first, last] : tasks.runs()) {
    append(out, "{}{}", out.empty() ? "" : ",", number_at(first));
    if (last == first + 1) append(out, ",{}", number_at(last));
    if (last > first + 1) append(out, "-{}:{}", number_at(last), step_);
  }
  return out;
}

TaskRange parse_task_range(std::string_view text) {
  const auto number = [text](std::string_view digits) {
    if (!is_digits(digits)) throw InputError(formatted("{} is not a task range such as 1-100 or 1-100:5", cited(text)));
    return parse_number<std::uint32_t>(digits).value_or(limits::task_number + 1);
  };
  const auto by_colon = split(text, ':');
  auto ends = split(by_colon[0], '-');
  std::string_view step = "1";
  if (by_colon.size() == 2 && ends.size() == 1) {
    ends.push_back(by_colon[1]);
  } else if (by_colon.size() > 1 || ends.size() > 2) {
    step = by_colon.size() == 2 && ends.size() == 2 ? by_colon[1] : "";
  }
  TaskRange range;
  range.set_first(number(ends.front()));
  range.set_last(number(ends.back()));
  range.set_step(number(step));
  validate(range);
  return range;
}

std::vector<TaskRange> parse_task_list(std::string_view text) {
  std::vector<TaskRange> ranges;
  for (const auto item : split(text, ',')) {
    if (!item.empty()) ranges.push_back(parse_task_range(item));
  }
  return ranges;
}

void validate(const TaskRange& range) {
  if (std::max({range.first(), range.last(), range.step()}) > limits::task_number) {
    throw InputError(formatted("task numbers end at {}", limits::task_number));
  }
  if (range.first() == 0) throw InputError("0 is an invalid task id; tasks are numbered from 1");
  if (range.step() == 0) throw InputError("the step of a task range must be at least 1");
  if (range.last() < range.first()) {
    throw InputError(formatted("the task range {0}-{1} runs backwards; write {1}-{0}", range.first(), range.last()));
  }
}

std::string format_task_range(const TaskRange& range) {
  return formatted("{}-{}:{}", range.first(), range.last(), range.step());
}

}  // namespace nightjar

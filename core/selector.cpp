#include "core/selector.hpp"

#include <algorithm>

#include "core/input_error.hpp"
#include "core/limits.hpp"
#include "core/task_set.hpp"
#include "core/text.hpp"

namespace nightjar {

JobSelector parse_selector(std::string_view word) {
  JobSelector selector;
  const auto digits = word.substr(0, word.find('.'));
  const auto tasks = word.substr(std::min(word.size(), digits.size() + 1));
  if (!is_digits(digits) || tasks.find_first_not_of("0123456789-:") != std::string_view::npos) {
    selector.set_name(std::string(word));
    return selector;
  }
  const auto id = parse_number<std::int64_t>(digits);
  if (!id) throw InputError(formatted("{} is too large for a job id", cited(digits)));
  selector.set_id(static_cast<std::uint64_t>(*id));
  if (digits.size() < word.size()) *selector.mutable_tasks() = parse_task_range(tasks);
  return selector;
}

std::vector<JobSelector> parse_selectors(std::string_view list) {
  std::vector<JobSelector> selectors;
  for (const auto word : split(list, ',')) {
    if (!trim(word).empty()) selectors.push_back(parse_selector(trim(word)));
  }
  if (selectors.empty()) throw InputError(formatted("{} names no job", cited(list)));
  return selectors;
}

std::string whole_job_of(std::string_view word) {
  const bool is_terse = word.find_first_not_of("0123456789.-:") == std::string_view::npos &&
                        is_digits(word.substr(0, word.find('.'))) && word.find('.') < word.find('-') &&
                        word.find('-') < word.find(':') && word.contains(':');
  return std::string(is_terse ? word.substr(0, word.find('.')) : word);
}

void check_selectors(const google::protobuf::RepeatedPtrField<JobSelector>& selectors) {
  const auto patterns = std::count_if(selectors.begin(), selectors.end(),
                                      [](const JobSelector& each) { return is_pattern(each.name()); });
  if (static_cast<std::size_t>(patterns) > limits::name_patterns ||
      static_cast<std::size_t>(selectors.size()) > limits::jobs_named) {
    throw InputError(formatted("one command may name at most {} jobs, {} of them by pattern", limits::jobs_named,
                               limits::name_patterns));
  }
}

std::string format_selector(const JobSelector& selector) {
  return selector.name().empty() ? std::to_string(selector.id()) : printable(selector.name());
}

}  // namespace nightjar

#include "execd/shepherd/chunk.hpp"

#include "core/limits.hpp"
#include "core/outcome.hpp"
#include "core/text.hpp"

namespace nightjar {

Chunk::Chunk(shepherd::Launch& first) : limit_divisor_(first.limit_divisor()) {
  followers_.Swap(first.mutable_followers());
  if (followers_.empty()) return;
  environment_ = first.environment();
  arguments_ = first.arguments();
}

void Chunk::prepare_folder(const shepherd::Launch& launch) {
  if (launch.task_folder().empty()) return;
  if (!folder_) folder_.emplace(launch, !followers_.empty());
  folder_->fill_templates(launch);
}

Duration Chunk::time_for_task(Duration limit) const {
  return limit_divisor_ > 0 ? limit / limit_divisor_ : limit - has_run_;
}

void Chunk::add(const shepherd::Launch& launch, Outcome outcome) {
  if (outcome.started_us() == 0) cut_short();
  try {
    if (folder_ && !followers_.empty() && outcome.started_us() != 0 && !folder_->clear_after(launch)) cut_short();
  } catch (const std::runtime_error& error) {
    fail_to_return(outcome, NO_FILE, formatted("its files could not be kept: {}", error.what()));
    cut_short();
  }
  has_run_ += wallclock(outcome) - Duration{outcome.usage().suspended_us()};
  if (!is_success(outcome) && ++failures_ == launch.max_failures()) cut_short();
  if (!followers_.empty()) report_bytes_ += outcome.ByteSizeLong();
  if (ended_++ == 0) {
    (report_ = std::move(outcome)).set_ends_chunk(!followers_.empty());
    return;
  }
  AttemptReport& follower = *report_.add_followers();
  *follower.mutable_id() = launch.id();
  *follower.mutable_outcome() = std::move(outcome);
}

std::optional<shepherd::Launch> Chunk::next(shepherd::Launch& last) {
  // Under a queue's limit for the whole booking, no task is begun that may well be killed for the time that others
  // took.
  const bool is_late =
      limit_divisor_ == 0 && last.runtime_limit_us() > 0 && 2 * has_run_.count() > last.runtime_limit_us();
  if (is_over_ || is_late || ended_ > followers_.size() || report_bytes_ > limits::chunk_report_bytes)
    return std::nullopt;
  shepherd::Launch launch = std::move(followers_[ended_ - 1]);
  launch.mutable_script()->swap(*last.mutable_script());
  if (launch.arguments().empty()) *launch.mutable_arguments() = arguments_;
  for (int index = 0; index < launch.environment_size(); ++index) {
    if (launch.environment(index).empty()) launch.set_environment(index, environment_[index]);
  }
  launch.set_runtime_limit_us(last.runtime_limit_us());
  *launch.mutable_closing() = last.closing();
  return launch;
}

}  // namespace nightjar

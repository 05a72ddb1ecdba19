#include "core/courtesy.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace nightjar {
namespace {

using namespace std::chrono_literals;

constexpr int most_false_starts = 2;

bool shows_a_person(Sense sense) { return sense != MEMORY_PRESSURE && sense != BATTERY; }

}  // namespace

std::string sense_name(Sense sense) {
  constexpr std::array names{"input", "terminals", "logins", "load", "memory", "battery"};
  return names.at(static_cast<std::size_t>(sense));
}

bool Courtesy::heeds(Sense sense) const {
  if (!terms_) return true;
  return !std::ranges::contains(terms_->ignored(), sense) &&
         (!shows_a_person(sense) || terms_->on_owner() != DonorTerms::NICE);
}

void Courtesy::notice(Sense sense, std::string what, Duration now) {
  if (!heeds(sense)) return;
  last_sign_ = now;
  last_sign_text_ = std::move(what);
  was_stopped_by_need_ = !shows_a_person(sense);
}

void Courtesy::set_condition(Sense sense, std::string what, Duration now) {
  if (!what.empty()) return void(conditions_[sense] = std::move(what));
  if (auto over = conditions_.extract(sense)) notice(sense, "until lately, " + over.mapped(), now);
}

void Courtesy::snooze(Duration until, Duration now) { snoozed_until_ = until > now ? until : Duration::min(); }

// An owner who comes back soon after work has resumed is likely to do so again.
Duration Courtesy::wait_for_idleness() const {
  const Duration usual = Duration{terms_->idle_after_us()} * (1 << false_starts_);
  return is_locked_ ? std::min<Duration>(usual, 1min) : usual;
}

Courtesy::Verdict Courtesy::judge(Duration now) {
  if (!terms_) return closed("it has not heard its terms from the scheduler yet", false, Duration::max(), now);
  if (terms_->group().empty())
    return closed("the policy has it in no group that has `donor:`", false, Duration::max(), now);

  if (open_since_ && (last_sign_ > *open_since_ ||
                      std::ranges::any_of(conditions_, [this](const auto& each) { return heeds(each.first); }))) {
    const bool was_brief = now - *open_since_ < Duration{terms_->idle_after_us()};
    false_starts_ = was_brief ? std::min(false_starts_ + 1, most_false_starts) : 0;
  }
  // Frozen tasks would keep their memory.
  if (conditions_.contains(MEMORY_PRESSURE) && heeds(MEMORY_PRESSURE))
    return closed(conditions_.at(MEMORY_PRESSURE), true, Duration::max(), now);
  if (now < snoozed_until_) return closed("its owner has snoozed it", false, snoozed_until_, now);
  for (const auto& [sense, what] : conditions_) {
    if (heeds(sense)) return closed(what, false, Duration::max(), now);
  }
  const bool is_nice = terms_->on_owner() == DonorTerms::NICE;
  if (is_nice && !was_stopped_by_need_) return opening(Duration::min(), now);
  const Duration idle_from = last_sign_ + wait_for_idleness();
  if (now < idle_from) return closed(last_sign_text_, false, idle_from, now);
  return opening(std::max(idle_from, snoozed_until_), now);
}

Courtesy::Verdict Courtesy::closed(std::string reason, bool at_once, Duration until, Duration now) {
  open_since_.reset();
  if (!closed_since_) closed_since_ = now;
  if (!terms_) return {0, false, std::move(reason), until};
  const bool freezes_first = terms_->on_owner() == DonorTerms::SUSPEND || terms_->on_owner() == DonorTerms::NICE;
  const Duration evict_at = *closed_since_ + Duration{at_once || !freezes_first ? 0 : terms_->evict_after_us()};
  return {0, now >= evict_at, std::move(reason), now < evict_at ? std::min(until, evict_at) : until};
}

// One slot at first, and all of them after half of `idle_after`.
Courtesy::Verdict Courtesy::opening(Duration since, Duration now) {
  closed_since_.reset();
  if (!open_since_) open_since_ = now;
  const Duration step = Duration{terms_->idle_after_us()} / (2 * std::max(1U, slots_));
  if (step == Duration{} || now >= since + step * (std::int64_t{slots_} - 1)) return {slots_};
  const auto steps = (now - since) / step + 1;
  return {static_cast<std::uint32_t>(steps), false, "it is coming back slowly after its owner left",
          since + step * steps};
}

}  // namespace nightjar

#include "web/places.hpp"

#include "core/text.hpp"
#include "web/http.hpp"

namespace nightjar {

std::shared_ptr<void> Places::take(const std::string& kind, std::size_t most, Duration patience) {
  std::unique_lock lock(mutex_);
  std::size_t& taken = taken_[kind];
  if (!freed_.wait_for(lock, patience, [&] { return taken < most; }))
    throw HttpError(429, formatted("too many {} are under way; the limit is {}", kind, most));
  return {&++taken, [this](std::size_t* count) {
            const std::lock_guard again(mutex_);
            --*count;
            freed_.notify_all();
          }};
}

}  // namespace nightjar

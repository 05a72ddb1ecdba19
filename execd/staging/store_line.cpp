#include "execd/staging/store_line.hpp"

#include "core/input_error.hpp"
#include "execd/staging/file_cache.hpp"
#include "wire/client.pb.h"
#include "wire/worker.hpp"

namespace nightjar {

using namespace std::chrono_literals;

AskStore StoreLine::asker(std::stop_token stop) {
  return [this, token = std::move(stop)](const wire::FileRequest& request) { return ask(token, request); };
}

wire::FileReply StoreLine::ask(const std::stop_token& stop, const wire::FileRequest& request) {
  const auto whole = std::make_shared<wire::Request>();
  const wire::FileRequest& piece = *whole->mutable_file() = request;
  while (is_paused_ && piece.verb() == wire::FileRequest::READ && rest(stop, 200ms)) continue;

  for (Duration pause = 20ms; rest(stop, book_turn(piece.length() + piece.data().size()));
       pause = std::min<Duration>(2 * pause, 2s)) {
    auto answer = send(whole);
    while (answer.wait_for(100ms) != std::future_status::ready) {
      if (stop.stop_requested()) throw Cancelled();
    }
    auto reply = answer.get();
    if (reply && !reply->has_failure()) return std::move(*reply->mutable_file());
    if (reply && !reply->failure().passing()) throw InputError(reply->failure().message());
    rest(stop, pause);
  }
  throw Cancelled();
}

std::future<std::optional<wire::Reply>> StoreLine::send(std::shared_ptr<const wire::Request> request) {
  const auto promise = std::make_shared<std::promise<std::optional<wire::Reply>>>();
  auto answer = promise->get_future();
  loop_.post([this, promise, sent = std::move(request)] {
    Streams* const streams = uplink_.streams();
    if (streams == nullptr) return promise->set_value(std::nullopt);
    const auto finish = [this, promise](std::optional<wire::Reply> reply) {
      promise->set_value(std::move(reply));
      links_.erase(promise.get());
    };
    const auto on_frame = [finish](std::string_view frame) {
      wire::Reply reply;
      parse(frame, reply) ? finish(std::move(reply)) : finish(std::nullopt);
    };
    wire::Opening opening;
    opening.set_for_files(true);
    Link& link = *(links_[promise.get()] = streams->open(opening));
    link.set_handlers({on_frame, [finish] { finish(std::nullopt); }});
    link.send(*sent);
  });
  return answer;
}

Duration StoreLine::book_turn(std::size_t bytes) {
  const std::uint64_t rate = rate_;
  if (rate == 0) return {};
  const std::lock_guard lock(mutex_);
  const Duration now = since_boot();
  const Duration wait = std::max(Duration{}, free_from_ - now);
  free_from_ = now + wait + Duration{bytes * 1'000'000 / rate};
  return wait;
}

}  // namespace nightjar

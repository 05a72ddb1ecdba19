#include "wire/session_channel.hpp"

#include <unistd.h>

#include <array>

namespace nightjar {
namespace {

constexpr std::size_t window_bytes = 512U << 10U;
constexpr std::size_t window_events = 1024;

}  // namespace

std::optional<std::string> read_piece(int fd) {
  std::array<char, 65536> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const ssize_t got = ::read(fd, buffer.data(), buffer.size());
  if (got < 0 && (errno == EAGAIN || errno == EINTR)) return std::nullopt;
  return std::string(buffer.data(), static_cast<std::size_t>(std::max(0L, got)));
}

void SessionChannel::attach(BlockingChannel connection) {
  connection_.emplace(std::move(connection));
  is_greeted_ = was_hung_up_on_ = false;
  wire::SessionFrame greeting;
  greeting.set_greets(true);
  transmit(greeting);
  take_frames();
}

void SessionChannel::read() {
  if (connection_ && !connection_->read_some()) connection_.reset();
  take_frames();
}

void SessionChannel::take_frames() {
  for (wire::SessionFrame frame; connection_ && connection_->take(frame);) {
    while (!outbox_.empty() && outbox_.front().number() <= frame.consumed()) {
      outbox_bytes_ -= outbox_.front().event().ByteSizeLong();
      outbox_.pop_front();
    }
    if (frame.number() == consumed_ + inbox_.size() + 1) inbox_.push_back(std::move(*frame.mutable_event()));
    was_hung_up_on_ = was_hung_up_on_ || frame.hangs_up();
    if (!frame.greets()) continue;
    is_greeted_ = has_met_ = true;
    for (wire::SessionFrame& unconsumed : outbox_) transmit(unconsumed);
  }
}

// A failure shows on the reading side too, after whatever the other end sent last.
void SessionChannel::transmit(wire::SessionFrame& frame) {
  frame.set_consumed(consumed_);
  if (connection_) connection_->send(frame);
}

void SessionChannel::send(wire::SessionEvent event) {
  outbox_bytes_ += event.ByteSizeLong();
  wire::SessionFrame& frame = outbox_.emplace_back();
  frame.set_number(++sent_);
  *frame.mutable_event() = std::move(event);
  if (is_greeted_) transmit(frame);
}

bool SessionChannel::has_room() const { return outbox_bytes_ < window_bytes && outbox_.size() < window_events; }

void SessionChannel::consume() {
  inbox_.pop_front();
  ++consumed_;
  wire::SessionFrame receipt;
  transmit(receipt);
}

}  // namespace nightjar

#pragma once

// One end of a qrsh session. Events are numbered and kept until the other end has consumed them, so the session goes on
// over a new connection with nothing lost or repeated, whichever daemon between the two has died.

#include <deque>
#include <optional>
#include <string>

#include "wire/frame.hpp"
#include "wire/session.pb.h"

namespace nightjar {

inline constexpr const char* session_program = "nightjar-session";
// Tells that program its session's name. Arguments would show it to other users before it is taken.
inline constexpr const char* session_variable = "NIGHTJAR_SESSION";

[[nodiscard]] inline std::string session_socket(const std::string& name) { return "@nightjar-session-" + name; }

// What one read of the descriptor gives: nothing if it would block, and an empty string at its end.
[[nodiscard]] std::optional<std::string> read_piece(int fd);

class SessionChannel {
 public:
  // Replaces any earlier connection.
  void attach(BlockingChannel connection);
  // To poll for reading; -1 while there is no connection.
  [[nodiscard]] int fd() const { return connection_ ? connection_->fd() : -1; }
  void read();
  [[nodiscard]] bool has_met() const { return has_met_; }
  [[nodiscard]] bool is_greeted() const { return is_greeted_; }
  [[nodiscard]] bool was_hung_up_on() const { return was_hung_up_on_; }

  void send(wire::SessionEvent event);
  [[nodiscard]] bool has_room() const;
  [[nodiscard]] bool is_all_consumed() const { return outbox_.empty(); }

  // Null if there is none.
  [[nodiscard]] wire::SessionEvent* next() { return inbox_.empty() ? nullptr : &inbox_.front(); }
  void consume();

 private:
  void take_frames();
  void transmit(wire::SessionFrame& frame);

  std::optional<BlockingChannel> connection_;
  bool is_greeted_ = false;
  bool has_met_ = false;
  bool was_hung_up_on_ = false;
  std::deque<wire::SessionFrame> outbox_;
  std::size_t outbox_bytes_ = 0;
  std::uint64_t sent_ = 0;
  std::deque<wire::SessionEvent> inbox_;
  std::uint64_t consumed_ = 0;
};

}  // namespace nightjar

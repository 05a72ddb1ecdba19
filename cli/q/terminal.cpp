#include "cli/q/terminal.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

namespace nightjar {

TerminalRelay::TerminalRelay()
    : master_(checked(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK), "posix_openpt")) {
  checked(unlockpt(master_.get()), "unlockpt");
  slave_ = Fd(checked(ioctl(master_.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC), "TIOCGPTPEER"));
  if (termios modes{}; tcgetattr(STDIN_FILENO, &modes) == 0) {
    own_modes_ = modes;
    tcsetattr(slave_.get(), TCSANOW, &modes);
  }
  copy_size();
}

TerminalRelay::~TerminalRelay() {
  if (own_modes_) tcsetattr(STDIN_FILENO, TCSADRAIN, &*own_modes_);
}

void TerminalRelay::copy_size() const {
  if (winsize size{}; ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0) ioctl(master_.get(), TIOCSWINSZ, &size);
}

void TerminalRelay::run(std::array<int, 2> until, bool with_input) {
  if (own_modes_) {
    termios raw = *own_modes_;
    cfmakeraw(&raw);
    tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
  }
  sigset_t resize;
  sigemptyset(&resize);
  sigaddset(&resize, SIGWINCH);
  sigprocmask(SIG_BLOCK, &resize, nullptr);
  const Fd resized(checked(signalfd(-1, &resize, SFD_CLOEXEC), "signalfd"));

  std::array<char, 16384> buffer{};
  const auto take = [&](int fd) {
    return std::string_view(buffer.data(),
                            static_cast<std::size_t>(std::max(0L, read(fd, buffer.data(), buffer.size()))));
  };
  constexpr std::string_view end_of_input = "\x04";
  // Input waits here while the task is not reading, so that its output can still be drained.
  std::string typed(with_input ? "" : end_of_input);
  for (bool over = false; !over;) {
    std::array<pollfd, 5> watched{{{master_.get(), static_cast<short>(typed.empty() ? POLLIN : POLLIN | POLLOUT), 0},
                                   {with_input && typed.empty() ? STDIN_FILENO : -1, POLLIN, 0},
                                   {resized.get(), POLLIN, 0},
                                   {until[0], POLLIN, 0},
                                   {until[1], POLLIN, 0}}};
    poll(watched.data(), watched.size(), -1);
    const auto output = take(master_.get());
    over = output.empty() && (watched[3].revents | watched[4].revents) != 0;
    write_all(STDOUT_FILENO, output);
    if (watched[1].revents != 0 && (typed = take(STDIN_FILENO)).empty()) {
      typed = end_of_input;
      with_input = false;
    }
    if (!typed.empty())
      typed.erase(0, static_cast<std::size_t>(std::max(0L, write(master_.get(), typed.data(), typed.size()))));
    if (watched[2].revents != 0 && !take(resized.get()).empty()) copy_size();
  }
}

}  // namespace nightjar

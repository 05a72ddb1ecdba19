#include <fcntl.h>
#include <linux/input.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <boost/filesystem.hpp>
#include <cstring>

#include "core/text.hpp"
#include "execd/donor/owner_watch.hpp"
#include "wire/worker.hpp"

namespace nightjar {
namespace {

using namespace std::chrono_literals;
using Kind = Observation::Kind;

std::vector<std::string> files_in(const char* folder, const char* pattern) {
  std::vector<std::string> paths;
  boost::system::error_code missing;
  for (const auto& entry : boost::filesystem::directory_iterator(folder, missing)) {
    if (matches(pattern, entry.path().filename().string())) paths.push_back(entry.path().string());
  }
  return paths;
}

class Activity {
 public:
  explicit Activity(const Observer& observe) : observe_(observe) { await(changes_, 0); }

  void look_for_devices() {
    const auto paths = files_in("/dev/input", "event*");
    std::erase_if(devices_, [&](const auto& each) {
      return !std::ranges::contains(paths, each.first) ||
             (ioctl(each.second.get(), EVIOCGVERSION, &version_) < 0 && errno == ENODEV);
    });
    std::string trouble;
    for (const std::string& path : paths) {
      if (devices_.contains(path)) continue;
      Fd device(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
      if (!device) trouble = formatted("{}: {}", path, std::strerror(errno));
      // One with no keys or buttons, such as an accelerometer, is never still.
      unsigned long kinds = ~0UL;
      ioctl(device.get(), EVIOCGBIT(0, sizeof kinds), &kinds);
      if (!device || (kinds & (1UL << EV_KEY)) == 0) continue;
      // Each event wakes an edge-triggered wait, although none is ever read.
      await(device, EPOLLET);
      devices_[path] = std::move(device);
    }
    if (trouble.empty() && devices_.empty()) trouble = "there is no keyboard or mouse in /dev/input";
    observe_({KEYBOARD, Kind::reading, trouble.empty() ? "" : "its input activity cannot be seen: " + trouble,
              "watching " + counted(devices_.size(), "device")});
  }

  // The kernel tells of a read from a terminal only to those who watch that very one.
  void look_for_terminals() {
    std::string trouble;
    if (inotify_add_watch(changes_.get(), "/dev/pts", IN_CREATE) < 0)
      trouble = formatted("/dev/pts: {}", std::strerror(errno));
    inotify_add_watch(changes_.get(), "/dev/tty", IN_ACCESS);  // As editors and password prompts read it.
    const auto paths = files_in("/dev/pts", "[0-9]*");
    for (const std::string& path : paths) {
      if (inotify_add_watch(changes_.get(), path.c_str(), IN_ACCESS) < 0 && errno != ENOENT)
        trouble = formatted("{}: {}", path, std::strerror(errno));
    }
    observe_({TERMINALS, Kind::reading, trouble.empty() ? "" : "its terminals cannot be seen: " + trouble,
              "watching " + counted(paths.size(), "terminal")});
  }

  // Says whether there was a sign.
  bool wait(Duration limit) {
    std::array<epoll_event, 16> events{};
    const int count = epoll_wait(poller_.get(), events.data(), events.size(), poll_timeout(limit));
    for (const epoll_event& event : std::span(events).first(static_cast<std::size_t>(std::max(0, count)))) {
      if (event.data.fd == changes_.get()) {
        read_changes();
      } else if ((event.events & EPOLLIN) != 0) {
        observe_({KEYBOARD, Kind::sign, "its keyboard or mouse is in use"});
      }
    }
    return count > 0;
  }

 private:
  void await(const Fd& source, std::uint32_t flags) {
    epoll_event event{EPOLLIN | flags, {.fd = source.get()}};
    epoll_ctl(poller_.get(), EPOLL_CTL_ADD, source.get(), &event);
  }

  void read_changes() {
    alignas(inotify_event) std::array<char, 4096> buffer{};
    std::uint32_t seen = 0;
    for (ssize_t size = 0; (size = read(changes_.get(), buffer.data(), buffer.size())) > 0;) {
      for (const char* next = buffer.data(); next < buffer.data() + size;) {
        const auto* const event = reinterpret_cast<const inotify_event*>(next);
        seen |= event->mask;
        next += sizeof(inotify_event) + event->len;
      }
    }
    if ((seen & (IN_ACCESS | IN_CREATE)) != 0) observe_({TERMINALS, Kind::sign, "a terminal is in use"});
    if ((seen & IN_CREATE) != 0) look_for_terminals();
  }

  const Observer& observe_;
  Fd poller_{epoll_create1(EPOLL_CLOEXEC)};
  Fd changes_{inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
  std::map<std::string, Fd> devices_;
  int version_ = 0;
};

}  // namespace

void watch_activity(const std::stop_token& stop, const Observer& observe) {
  constexpr Duration between_looks = 2s;
  Activity activity(observe);
  for (Duration next_look{}; !stop.stop_requested();) {
    if (since_boot() >= next_look) {
      activity.look_for_devices();
      activity.look_for_terminals();
      next_look = since_boot() + between_looks;
    }
    // A mouse sends a thousand events a second.
    if (activity.wait(between_looks)) rest(stop, 50ms);
  }
}

}  // namespace nightjar

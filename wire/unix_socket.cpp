#include "wire/unix_socket.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstring>
#include <vector>

namespace nightjar {
namespace {

// Calls connect or bind on a new socket.
Fd attach(const std::string& path, int (*call)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string name = path;
  Fd folder;
  if (name.size() >= sizeof address.sun_path) {
    const auto slash = path.rfind('/');
    folder = Fd(open(path.substr(0, slash).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (!folder) return {};
    name = short_path(folder) + path.substr(slash);
  }
  name.copy(static_cast<char*>(address.sun_path), sizeof address.sun_path - 1);
  if (name.starts_with('@')) address.sun_path[0] = '\0';
  Fd fd(checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "socket"));
  if (call(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) < 0) return {};
  return fd;
}

struct StreamsMessage {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(3 * sizeof(int))> control{};
  msghdr header{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

}  // namespace

Fd connect_to(const std::string& path) { return attach(path, connect); }

Fd listen_at(const std::string& path, mode_t mode) {
  const bool is_file = !path.starts_with('@');
  if (is_file) unlink(path.c_str());
  Fd fd = attach(path, bind);
  if (!fd) throw_errno(path);
  if (is_file) checked(chmod(path.c_str(), mode), path);
  checked(listen(fd.get(), SOMAXCONN), path);
  return fd;
}

void send_streams(int socket, const std::array<int, 3>& streams) {
  StreamsMessage message;
  cmsghdr* const rights = CMSG_FIRSTHDR(&message.header);
  *rights = {.cmsg_len = CMSG_LEN(sizeof streams), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(rights), streams.data(), sizeof streams);
  checked(sendmsg(socket, &message.header, MSG_NOSIGNAL), "sendmsg");
}

std::optional<std::array<Fd, 3>> receive_streams(int socket, Duration limit) {
  StreamsMessage message;
  if (!wait_readable(socket, limit) || recvmsg(socket, &message.header, MSG_CMSG_CLOEXEC) <= 0) return std::nullopt;
  const cmsghdr* const rights = CMSG_FIRSTHDR(&message.header);
  if (rights == nullptr || rights->cmsg_type != SCM_RIGHTS) return std::nullopt;
  std::array<int, 4> numbers{-1, -1, -1, -1};  // The buffer's padding has room for a fourth.
  std::memcpy(numbers.data(), CMSG_DATA(rights), std::min(sizeof numbers, rights->cmsg_len - CMSG_LEN(0)));
  std::array streams{Fd(numbers[0]), Fd(numbers[1]), Fd(numbers[2])};
  const Fd surplus(numbers[3]);
  return streams[2] ? std::optional(std::move(streams)) : std::nullopt;
}

Peer peer_of(int socket) {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  checked(getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &size), "SO_PEERCRED");
  Peer peer{credentials.pid};
  peer.identity.set_uid(credentials.uid);
  peer.identity.set_gid(credentials.gid);

  size = 0;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, nullptr, &size) == 0) return peer;
  std::vector<gid_t> groups(size / sizeof(gid_t));
  checked(getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups.data(), &size), "SO_PEERGROUPS");
  peer.identity.mutable_groups()->Assign(groups.begin(), groups.end());
  return peer;
}

std::string short_path(const Fd& folder) { return "/proc/self/fd/" + std::to_string(folder.get()); }

}  // namespace nightjar

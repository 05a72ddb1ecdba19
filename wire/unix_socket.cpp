#include "wire/unix_socket.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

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

#include <linux/keyctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "execd/host_daemon.hpp"
#include "wire/daemon.hpp"

int main(int argc, char** argv) {
  using namespace nightjar;
  return daemon_main(argc, argv, "execd", [](const ClusterFolder& folder) {
    std::signal(SIGCHLD, SIG_IGN);  // A shepherd's end shows on its socket, so the kernel may reap it.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const Settings settings = load_settings(folder);
    // Other people's tasks must not inherit the keys of the login that started it, such as Kerberos tickets.
    if (geteuid() == 0 || settings.is_donor) syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, nullptr);
    EventLoop loop;
    const HostDaemon daemon(loop, folder, settings);
    loop.run();
  });
}

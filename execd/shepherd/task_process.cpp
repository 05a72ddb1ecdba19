#include "execd/shepherd/task_process.hpp"

#include <fcntl.h>
#include <grp.h>
#include <linux/sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <system_error>

#include "core/job_files.hpp"
#include "core/text.hpp"
#include "execd/remains.hpp"

namespace nightjar {

struct TaskStarter::Mailbox {
  bool failed;
  Ending ending;
  std::array<char, 2000> cause;
};

namespace {

constexpr int exit_not_found = 127;
constexpr int exit_not_executable = 126;

void drop_privileges(const shepherd::Launch& launch) {
  umask(launch.umask());
  if (geteuid() != 0) return;
  checked(setgroups(static_cast<std::size_t>(launch.groups_size()), launch.groups().data()), "cannot set groups");
  checked(setgid(launch.gid()), "cannot set the group");
  checked(setuid(launch.uid()), "cannot set the user");
}

// Opens the file as descriptor `target`, and returns its path.
std::string open_stream(const shepherd::StreamFile& file, int target, int extra_flags = 0) {
  const bool input = target == STDIN_FILENO;
  const int flags = (input ? O_RDONLY : O_WRONLY | O_CREAT | O_APPEND) | O_NOCTTY | extra_flags;
  std::string path = file.path();
  Fd fd(open(path.c_str(), flags, 0666));
  if (!fd && errno == EISDIR) fd = Fd(open((path = path_from(path, file.default_name())).c_str(), flags, 0666));
  if (!fd) throw_errno(formatted("can't open {} file {}", input ? "input" : "output", cited(path)));
  checked(dup2(fd.get(), target), "dup2");
  return path;
}

void point_at(std::vector<const char*>& pointers, const auto& words) {
  for (const std::string& word : words) pointers.push_back(word.c_str());
}

pid_t fork_into(Fd& cgroup) {
  if (cgroup) {
    clone_args arguments{
        .flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = static_cast<std::uint64_t>(cgroup.get())};
    const auto pid = static_cast<pid_t>(syscall(SYS_clone3, &arguments, sizeof arguments));
    if (pid >= 0 || errno == EAGAIN || errno == ENOMEM) return checked(pid, "cannot fork");
    cgroup = {};
  }
  return checked(_Fork(), "cannot fork");
}

}  // namespace

TaskStarter::TaskStarter(std::string shepherd_name)
    : shepherd_name_(std::move(shepherd_name)),
      mailbox_(static_cast<Mailbox*>(
          mmap(nullptr, sizeof(Mailbox), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0))) {
  if (mailbox_ == MAP_FAILED) throw_errno("mmap");
}

pid_t TaskStarter::start(const shepherd::Launch& launch, const Workspace& workspace, Fd& cgroup) {
  mailbox_->failed = false;
  const pid_t shepherd = getpid();
  const pid_t child = fork_into(cgroup);
  if (child == 0) become_task(launch, workspace, shepherd);
  return child;
}

void TaskStarter::become_task(const shepherd::Launch& launch, const Workspace& workspace, pid_t shepherd) {
  Ending stage = HOST_FAULT;
  try {
    close_range(STDERR_FILENO + 1, ~0U, 0);
    setpgid(0, 0);
    stage = NO_ACCOUNT;
    drop_privileges(launch);
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // Only now, since a change of user clears it.
    if (getppid() != shepherd) _exit(EXIT_FAILURE);

    stage = NO_DIRECTORY;
    if (chdir(launch.directory().c_str()) < 0)
      throw_errno("can't change to the directory " + cited(launch.directory()));
    stage = NO_FILE;
    const std::string output = open_stream(launch.output(), STDOUT_FILENO);
    if (!launch.has_error()) checked(dup2(STDOUT_FILENO, STDERR_FILENO), "dup2");
    const std::string error = launch.has_error() ? open_stream(launch.error(), STDERR_FILENO) : output;
    open_stream(launch.input(), STDIN_FILENO);
    if (const std::string& folder = launch.checkpoint_folder();
        !folder.empty() && mkdir(folder.c_str(), 0700) < 0 && errno != EEXIST) {
      throw_errno("can't create the checkpoint folder " + cited(folder));
    }

    stage = NO_SHELL;
    const std::string scratch = workspace.scratch();
    const std::string script = workspace.script();
    std::vector<std::string> own{"PATH=" + scratch + ':' + launch.search_path(),
                                 "TMPDIR=" + scratch,
                                 "TMP=" + scratch,
                                 "JOB_SCRIPT=" + (launch.binary() ? launch.program(0) : script),
                                 "SGE_JOB_SPOOL_DIR=" + workspace.path(),
                                 "SGE_STDOUT_PATH=" + output,
                                 "SGE_STDERR_PATH=" + error,
                                 shepherd_variable + ('=' + shepherd_name_)};
    if (!launch.host_file().empty()) own.push_back("PE_HOSTFILE=" + workspace.host_file());
    for (const std::string& entry : launch.environment()) {
      if (!entry.starts_with("TMP")) continue;
      std::erase_if(own,
                    [&](const std::string& each) { return each.starts_with(entry.substr(0, entry.find('=') + 1)); });
    }
    std::vector<const char*> environment;
    point_at(environment, own);
    point_at(environment, launch.environment());
    environment.push_back(nullptr);
    std::vector<const char*> words;
    point_at(words, launch.program());
    if (!launch.binary()) words.push_back(script.c_str());
    point_at(words, launch.arguments());
    words.push_back(nullptr);

    if (const rlim_t bytes = launch.address_space_limit_bytes(); bytes > 0) {
      const rlimit limit{bytes, bytes};
      setrlimit(RLIMIT_AS, &limit);  // Fails only if a lower limit is in force already.
    }
    // execd raised its own limit, but programs that use select() break above the usual one.
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = std::min<rlim_t>(files.rlim_cur, FD_SETSIZE);
    setrlimit(RLIMIT_NOFILE, &files);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    environ = const_cast<char**>(environment.data());  // execvp searches this PATH.
    execvp(words[0], const_cast<char* const*>(words.data()));

    if (launch.without_shell()) {  // Fail as a shell would have.
      const int status = errno == ENOENT ? exit_not_found : exit_not_executable;
      dprintf(STDERR_FILENO, "%s: %s\n", words[0], std::strerror(errno));
      _exit(status);
    }
    throw_errno("can't run " + cited(words[0]));
  } catch (const std::exception& error) {
    mailbox_->ending = stage;
    mailbox_->cause.at(std::string_view(error.what()).copy(mailbox_->cause.data(), mailbox_->cause.size() - 1)) = '\0';
    mailbox_->failed = true;
  }
  _exit(EXIT_FAILURE);
}

std::optional<StartFailure> TaskStarter::failure() const {
  if (!mailbox_->failed) return std::nullopt;
  return StartFailure{mailbox_->ending, mailbox_->cause.data()};
}

pid_t start_as_user(const shepherd::Launch& launch, const std::function<void()>& chore) {
  const pid_t child = _Fork();
  if (child != 0) return child;
  try {
    close_range(STDERR_FILENO + 1, ~0U, 0);
    drop_privileges(launch);
    chore();
  } catch (const std::exception&) {
    _exit(EXIT_FAILURE);
  }
  _exit(EXIT_SUCCESS);
}

void add_to_error_file(const shepherd::Launch& launch, const std::string& line) {
  open_stream(launch.has_error() ? launch.error() : launch.output(), STDERR_FILENO, O_NONBLOCK);
  write_all(STDERR_FILENO, line);
}

}  // namespace nightjar

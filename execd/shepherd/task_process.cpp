#include "execd/shepherd/task_process.hpp"

#include <fcntl.h>
#include <grp.h>
#include <linux/sched.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <system_error>

#include "core/job_files.hpp"
#include "core/text.hpp"
#include "execd/launch_plan.hpp"
#include "execd/remains.hpp"
#include "execd/sandbox.hpp"
#include "wire/session_channel.hpp"

namespace nightjar {

struct TaskStarter::Mailbox {
  bool failed;
  Ending ending;
  std::array<off_t, 2> offsets;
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

// Returns the variables that name them.
std::vector<std::string> open_files(const shepherd::Launch& launch) {
  const std::string output = open_stream(launch.output(), STDOUT_FILENO);
  if (!launch.has_error()) checked(dup2(STDOUT_FILENO, STDERR_FILENO), "dup2");
  const std::string error = launch.has_error() ? open_stream(launch.error(), STDERR_FILENO) : output;
  open_stream(launch.input(), STDIN_FILENO);
  const std::string& folder = launch.checkpoint_folder();
  if (!folder.empty() && mkdir(folder.c_str(), 0700) < 0 && errno != EEXIST)
    throw_errno("can't create the checkpoint folder " + cited(folder));
  if (launch.has_sandbox()) return {"SGE_STDOUT_PATH=/dev/stdout", "SGE_STDERR_PATH=/dev/stderr"};
  return {"SGE_STDOUT_PATH=" + output, "SGE_STDERR_PATH=" + error};
}

std::string spool_as_seen(const shepherd::Launch& launch, const Workspace& workspace) {
  return launch.has_sandbox() ? inside::spool : workspace.path();
}

// Before the change of user, which closes /proc/self to it.
void give_way_to_owner() {
  setsid();
  put_session_last();
  take_idle_priority();
  if (const Fd score(open("/proc/self/oom_score_adj", O_WRONLY)); score) write_all(score.get(), "1000");
}

void add_own_variables(std::vector<std::string>& own, const shepherd::Launch& launch, const Workspace& workspace,
                       const std::string& shepherd_name) {
  const std::string scratch = launch.has_sandbox() ? inside::scratch : workspace.scratch();
  const std::string spool = spool_as_seen(launch, workspace);
  own.insert(own.end(),
             {"PATH=" + scratch + ':' + launch.search_path(),
              "JOB_SCRIPT=" + (launch.binary() ? launch.program(0) : spool + "/script"), "SGE_JOB_SPOOL_DIR=" + spool,
              formatted("NIGHTJAR_RESULT={}/{}", scratch, values_file), shepherd_variable + ('=' + shepherd_name)});
  if (!launch.host_file().empty()) own.push_back("PE_HOSTFILE=" + spool + "/pe_hostfile");
  for (const char* name : {"TMPDIR=", "TMP="}) {
    const auto is_given = [name](const std::string& entry) { return entry.starts_with(name); };
    if (std::none_of(launch.environment().begin(), launch.environment().end(), is_given)) own.push_back(name + scratch);
  }
}

void lower_limit(int resource, rlim_t soft, rlim_t hard) {
  rlimit limit{};
  getrlimit(static_cast<__rlimit_resource>(resource), &limit);
  limit.rlim_max = std::min(limit.rlim_max, hard);
  limit.rlim_cur = std::min(limit.rlim_max, soft);
  setrlimit(static_cast<__rlimit_resource>(resource), &limit);
}

void set_limits(const shepherd::Launch& launch) {
  // execd raised its own limit, but programs that use select() break above the usual one.
  lower_limit(RLIMIT_NOFILE, FD_SETSIZE, RLIM_INFINITY);
  for (const auto& limit : launch.process_limits())
    lower_limit(static_cast<int>(limit.resource()), limit.soft(), limit.hard());
  if (const rlim_t cap = launch.sandbox().disk_cap_bytes()) lower_limit(RLIMIT_FSIZE, cap, cap);
}

void pin(const shepherd::Launch& launch) {
  if (launch.processors().empty()) return;
  const std::size_t count = *std::ranges::max_element(launch.processors()) + 1;
  std::vector<cpu_set_t> set(count / CPU_SETSIZE + 1);
  const std::size_t bytes = set.size() * sizeof(cpu_set_t);
  for (const std::uint32_t processor : launch.processors()) CPU_SET_S(processor, bytes, set.data());
  sched_setaffinity(0, bytes, set.data());  // If they have gone offline, it runs unbound.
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
  mailbox_->offsets = {};
  const pid_t shepherd = getpid();
  sandbox_status_ = launch.has_sandbox() ? open_pipe() : Pipe();
  const pid_t child = fork_into(cgroup);
  if (child == 0) become_task(launch, workspace, shepherd);
  sandbox_status_.writing = {};
  return child;
}

void TaskStarter::become_task(const shepherd::Launch& launch, const Workspace& workspace, pid_t shepherd) {
  Ending stage = HOST_FAULT;
  try {
    constexpr int status_pipe = STDERR_FILENO + 1;
    if (launch.has_sandbox()) checked(dup2(sandbox_status_.writing.get(), status_pipe), "dup2");
    close_range(status_pipe + (launch.has_sandbox() ? 1 : 0), ~0U, 0);
    launch.has_sandbox() ? give_way_to_owner() : void(setpgid(0, 0));
    pin(launch);
    stage = NO_ACCOUNT;
    drop_privileges(launch);
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // Only now, since a change of user clears it.
    if (getppid() != shepherd) _exit(EXIT_FAILURE);

    stage = NO_DIRECTORY;
    if (chdir(launch.directory().c_str()) < 0)
      throw_errno("can't change to the directory " + cited(launch.directory()));
    stage = NO_FILE;
    auto own = open_files(launch);
    mailbox_->offsets = {lseek(STDOUT_FILENO, 0, SEEK_END), lseek(STDERR_FILENO, 0, SEEK_END)};

    stage = NO_SHELL;
    add_own_variables(own, launch, workspace, shepherd_name_);
    std::vector<const char*> environment;
    point_at(environment, own);
    point_at(environment, launch.environment());
    const std::string& program = launch.program(0);
    const std::string login_name = '-' + program.substr(program.rfind('/') + 1);
    const std::string script = spool_as_seen(launch, workspace) + "/script";
    std::vector<const char*> words;
    point_at(words, launch.program());
    if (launch.login() && !launch.has_sandbox()) words[0] = login_name.c_str();
    if (!launch.binary()) words.push_back(script.c_str());
    point_at(words, launch.arguments());

    set_limits(launch);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    if (launch.has_sandbox())
      exec_in_sandbox(launch, {workspace.scratch(), workspace.path(), words, environment, status_pipe});
    environment.push_back(nullptr);
    words.push_back(nullptr);
    environ = const_cast<char**>(environment.data());  // execvp searches this PATH.
    execvp(program.c_str(), const_cast<char* const*>(words.data()));

    if (launch.without_shell()) {  // Fail as a shell would have.
      const int status = errno == ENOENT ? exit_not_found : exit_not_executable;
      dprintf(STDERR_FILENO, "%s: %s\n", words[0], std::strerror(errno));
      _exit(status);
    }
    throw_errno("can't run " + cited(program));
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

void TaskStarter::note_offsets(Usage& usage) const {
  usage.set_output_offset(static_cast<std::uint64_t>(std::max<off_t>(0, mailbox_->offsets[0])));
  usage.set_errors_offset(static_cast<std::uint64_t>(std::max<off_t>(0, mailbox_->offsets[1])));
}

bool TaskStarter::sandbox_failed() const {
  return sandbox_status_.reading && !read_all(sandbox_status_.reading.get()).contains("exit-code");
}

shepherd::Launch launch_of_hook(shepherd::Launch launch, std::string hook) {
  launch.clear_program();
  launch.add_program(std::move(hook));
  launch.set_binary(true);
  launch.set_without_shell(true);
  launch.clear_arguments();
  launch.clear_process_limits();
  launch.clear_checkpoint_folder();
  launch.clear_login();
  return launch;
}

shepherd::Launch launch_of_visit(const shepherd::Launch& launch, const std::string& session) {
  shepherd::Launch visit = launch_of_hook(launch, program_folder() + '/' + session_program);
  *visit.mutable_process_limits() = launch.process_limits();
  const std::string prefix = formatted("{}=", session_variable);
  auto& environment = *visit.mutable_environment();
  environment.erase(
      std::remove_if(environment.begin(), environment.end(), [&](auto& entry) { return entry.starts_with(prefix); }),
      environment.end());
  visit.add_environment(prefix + session);
  detach_from_files(visit);
  return visit;
}

pid_t start_as_user(const shepherd::Launch& launch, const std::function<void()>& chore) {
  const pid_t child = checked(_Fork(), "cannot fork");
  if (child != 0) return child;
  setpgid(0, 0);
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

#include "cli/tool/trial.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/files/uploading.hpp"
#include "cli/tool/app.hpp"
#include "cli/tool/folder_setup.hpp"
#include "core/input_error.hpp"
#include "core/outcome.hpp"
#include "core/staging.hpp"
#include "core/task_set.hpp"
#include "core/text.hpp"
#include "execd/shepherd/task_process.hpp"
#include "execd/sweep_folder.hpp"

namespace nightjar {

Trial::Trial(JobToRun job, const std::vector<std::string>& point, const ClusterFolder& cluster)
    : job_(std::move(job)), site_{"donor", architecture(), cluster.path(), program_folder()} {
  JobSpec& spec = *job_.record.mutable_spec();
  checked(chmod(base_.path().c_str(), 0711), base_.path());
  std::ignore = system_account(donor_account);
  tools_ = try_sandbox(base_.path());
  if (!tools_.fault.empty()) throw std::runtime_error(tools_.fault);

  *attempt_.mutable_id() = id_of({JobId{job_.record.id()}, ArrayShape(spec).number_at(0), 1});
  attempt_.add_shares()->set_host(site_.host);
  attempt_.mutable_shares(0)->set_slots(std::max(1U, spec.needs().min_slots()));
  attempt_.set_queue("trial");
  if (!point.empty()) attempt_.add_points()->mutable_variables()->Assign(point.begin(), point.end());
  attempt_.set_checkpoints(spec.checkpoint_every_us() > 0);
  for (Input& input : *spec.mutable_inputs()) rejoin_path(input, spec);
  if (spec.needs().has_application()) bring_application(cluster);
  folder_.emplace(base_.path() + "/task",
                  TaskFolder::note_for(job_.record, attempt_, tools_.account.uid, tools_.account.gid));
  folder_->create();
  for (int index = 0; index < spec.inputs_size(); ++index)
    bring_input(spec.inputs(index), folder_->note().inputs(index));
  if (attempt_.checkpoints()) folder_->restore_checkpoint({}, 0);
  folder_->hand_over({});
  staging_.folder = folder_->path();
  staging_.sandbox.emplace().set_program(tools_.program);
}

void Trial::bring_application(const ClusterFolder& cluster) {
  Connection connection(cluster, patience_for_files);
  JobSpec& spec = *job_.record.mutable_spec();
  const auto all = list_applications(connection);
  std::vector<const Application*> known;
  std::ranges::transform(all, std::back_inserter(known), [](const Application& each) { return &each; });
  Application& application = *attempt_.mutable_application() =
      choose_application(known, spec.needs().application().name(), spec.needs().application().version());
  application.clear_licences();
  spec.mutable_needs()->mutable_application()->set_runs_directly(runs_directly(spec, application));
  const auto build = std::ranges::find(application.builds(), site_.arch, &ApplicationFile::target);
  if (build == application.builds().end())
    throw InputError(formatted("{} has no build for {}", label_of(application), site_.arch));

  wire::FileRequest place;
  place.set_part(wire::FileRequest::BUILD);
  place.set_input(static_cast<std::uint32_t>(build - application.builds().begin()));
  set_label(*place.mutable_build(), label_of(application));
  staging_.application = *cache_.obtain("application", true, [&](int into) {
    Download(store_behind(connection), place, &build->bundle()).read([&](const Source& source) {
      unpack(source, into, {.read_only = true});
    });
    return Bytes{};
  }) + "/x";
  shared_bytes_ += static_cast<Bytes>(build->bundle().bytes());
}

void Trial::bring_input(const Input& input, const std::string& name) {
  const Fd packed = open_file(base_.path(), O_RDWR | O_TMPFILE);
  pack(for_task(input.path(), attempt_.id().task()), {.links = Links::followed_outward}, [&](std::string_view bytes) {
    write_all(packed.get(), bytes);
    (input.per_task() ? own_bytes_ : shared_bytes_) += std::ssize(bytes);
  });
  lseek(packed.get(), 0, SEEK_SET);
  std::string piece;
  const Source source = [&]() -> std::string_view { return piece = read_all(packed.get(), limits::piece_bytes); };
  folder_->link_input(
      *cache_.obtain(random_name(), false, [&](int into) { return unpack(source, into, {.read_only = true}); }) + "/x",
      name);
}

Outcome Trial::run() {
  const shepherd::Launch launch = plan_launch(job_, attempt_, tools_.account, site_, staging_);
  if (!launch.templates().empty()) SweepFolder(launch, false).fill_templates(launch);
  Outcome outcome = run_to_its_end(launch, base_.path());
  const AskStore nowhere = [](const wire::FileRequest& piece) {
    wire::FileReply reply;
    reply.mutable_bundle()->set_hash(piece.hash());
    return reply;
  };
  folder_->collect(nowhere, INT64_MAX, limits::inline_bytes, outcome);
  own_bytes_ += stored_bytes(outcome.results());
  return outcome;
}

std::string Trial::inspect(const std::string& script) {
  shepherd::Launch launch = launch_of_hook(plan_launch(job_, attempt_, tools_.account, site_, staging_), "/bin/sh");
  launch.add_arguments("-c");
  launch.add_arguments(script);
  const std::string path = base_.path() + "/inspection";
  checked(fchmod(open_file(path, O_WRONLY | O_CREAT | O_TRUNC).get(), 0622), path);
  detach_from_files(launch);
  launch.mutable_output()->set_path(path);
  std::ignore = run_to_its_end(launch, base_.path());
  return read_file(path).value_or("");
}

Outcome Trial::run_to_its_end(const shepherd::Launch& launch, const std::string& scratch_area) {
  Workspace workspace(scratch_area);
  workspace.prepare(launch);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // So that Ctrl-C ends the wait, and the folder is still removed.
  struct sigaction interruption{};
  interruption.sa_handler = [](int) {};
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &interruption, nullptr);
  TaskStarter starter("trial");
  Fd no_cgroup;
  const Time started = wall_clock();
  const pid_t leader = starter.start(launch, workspace, no_cgroup, false);
  int status = 0;
  const bool was_interrupted = waitpid(leader, &status, 0) < 0;
  if (was_interrupted) kill(-leader, SIGKILL);
  while (wait(nullptr) > 0) continue;
  if (was_interrupted) throw Interrupted(false);
  if (const auto failure = starter.failure()) throw std::runtime_error(failure->cause);

  Outcome outcome = make_outcome(EXITED, formatted("exited with status {}", WEXITSTATUS(status)), wall_clock());
  outcome.set_exit_status(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
  outcome.set_started_us(micros(started));
  workspace.take_values(launch, outcome);
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  outcome.mutable_usage()->set_max_resident_bytes(static_cast<std::uint64_t>(usage.ru_maxrss) * 1024);
  return outcome;
}

}  // namespace nightjar

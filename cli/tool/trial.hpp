#pragma once

#include "cli/client/connection.hpp"
#include "execd/donor/sandbox_check.hpp"
#include "execd/staging/file_cache.hpp"
#include "execd/staging/task_folder.hpp"

namespace nightjar {

// A job's first task, staged and sandboxed on this machine by a donor's own code, in a folder that goes with it.
class Trial {
 public:
  // `point` has a sweep's variables. The cluster is asked only for an application.
  Trial(JobToRun job, const std::vector<std::string>& point, const ClusterFolder& cluster);

  [[nodiscard]] Outcome run();
  // Runs a script in the same sandbox, and returns its output.
  [[nodiscard]] std::string inspect(const std::string& script);

  [[nodiscard]] const std::string& folder() const { return folder_->path(); }
  [[nodiscard]] Bytes bytes_for_each_host() const { return shared_bytes_; }
  [[nodiscard]] Bytes bytes_for_each_task() const { return own_bytes_; }

 private:
  void bring_application(const ClusterFolder& cluster);
  void bring_input(const Input& input, const std::string& name);
  [[nodiscard]] static Outcome run_to_its_end(const shepherd::Launch& launch, const std::string& scratch_area);

  JobToRun job_;
  LiveAttempt attempt_;
  HostSite site_;
  TemporaryFolder base_{"/tmp/nightjar-try."};
  FileCache cache_{base_.path() + "/cache"};
  SandboxTools tools_;
  std::optional<TaskFolder> folder_;
  Staging staging_;
  Bytes shared_bytes_ = 0;
  Bytes own_bytes_ = 0;
};

}  // namespace nightjar

#pragma once

#include <sys/stat.h>

#include <string>

#include "execd/shepherd.pb.h"
#include "wire/posix.hpp"

namespace nightjar {

// In the scratch folder, so that a task can replace it as it can any file of its own.
inline constexpr const char* values_file = ".nightjar-result";

// A shepherd's folder in the scratch area. It holds the task's TMPDIR, the copy of its script and its host file. Making
// these anew would be a large part of a short task's cost, so they are kept for the same user's next task.
class Workspace {
 public:
  explicit Workspace(std::string scratch_area) : scratch_area_(std::move(scratch_area)) {}
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  // Throws std::system_error.
  void prepare(const shepherd::Launch& launch);
  // Returns its path. Throws std::system_error.
  [[nodiscard]] std::string lend_empty_file(const char* name, const shepherd::Launch& launch);
  // Moves what the task wrote to $NIGHTJAR_RESULT into its outcome.
  void take_values(const shepherd::Launch& launch, Outcome& outcome);
  // Leaves nothing of the task's scratch, not even its name.
  void tidy();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string scratch() const { return path_ + '/' + scratch_name_; }

 private:
  void create();
  void discard();
  void lend_scratch(const shepherd::Launch& launch);
  void place_script(const shepherd::Launch& launch);
  struct stat place_file(const char* name, const std::string& content, const shepherd::Launch& launch);
  [[nodiscard]] bool scratch_is_as_lent() const;

  std::string scratch_area_;
  std::string path_;
  Fd folder_;
  Fd scratch_;
  std::string scratch_name_;
  struct stat scratch_status_{};
  std::string script_;
  struct stat script_status_{};
};

}  // namespace nightjar

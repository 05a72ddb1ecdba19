#pragma once

#include <sys/stat.h>

#include <map>
#include <string>
#include <vector>

#include "core/ids.hpp"
#include "execd/shepherd.pb.h"

namespace nightjar {

// Where a chunk's folder keeps what one of its tasks is to send back.
[[nodiscard]] std::string folder_of_point(const std::string& task_folder, TaskNumber task);

// A staged sweep's folder, while no task is running in it. Calls throw std::runtime_error.
class SweepFolder {
 public:
  // Takes the templates out, and notes what is left.
  explicit SweepFolder(const shepherd::Launch& first, bool is_chunk);

  void fill_templates(const shepherd::Launch& launch) const;
  // Moves the task's streams and outputs away, and removes all else that it made. Says whether the folder is now as it
  // was, which it is not if the task has changed an input.
  [[nodiscard]] bool clear_after(const shepherd::Launch& launch) const;

 private:
  struct Template {
    std::string name;
    std::string text;
    mode_t mode;
  };

  std::string path_;
  std::vector<Template> templates_;
  std::map<std::string, struct stat> inputs_;
};

}  // namespace nightjar

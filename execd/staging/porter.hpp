#pragma once

#include "execd/staging/file_cache.hpp"
#include "execd/staging/task_folder.hpp"

namespace nightjar {

// Brings one attempt's files into its folder, by way of the host's cache. Calls block, and throw std::runtime_error.
class Porter {
 public:
  Porter(FileCache& cache, AskStore ask, std::stop_token stop, Bytes most_for_an_input)
      : cache_(cache), ask_(std::move(ask)), stop_(std::move(stop)), most_bytes_(most_for_an_input) {}

  [[nodiscard]] Staging bring(const TaskFolder& folder, const JobRecord& job, const LiveAttempt& attempt);
  // What the task goes on needing of the cache.
  [[nodiscard]] const std::vector<FileCache::Hold>& holds() const { return holds_; }

 private:
  // Returns where it is in the cache.
  std::string obtain(const wire::FileRequest& place, const Bundle* known, const std::string& keeper);
  void bring_feed(const TaskFolder& folder, wire::FileRequest place, const Feed& feed, const std::string& name,
                  const std::string& keeper);

  FileCache& cache_;
  AskStore ask_;
  std::stop_token stop_;
  Bytes most_bytes_;
  std::vector<FileCache::Hold> holds_;
  std::vector<std::string> names_;
};

}  // namespace nightjar

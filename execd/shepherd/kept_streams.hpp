#pragma once

#include <string>
#include <vector>

#include "execd/shepherd/workspace.hpp"

namespace nightjar {

// A sweep's output goes to files that the shepherd reuses. What is short travels in the outcome, and only what is long
// is copied to the file that it would usually have gone to.
class KeptStreams {
 public:
  // Points the launch at those files. Throws std::system_error.
  void divert(shepherd::Launch& launch, Workspace& workspace);

  [[nodiscard]] bool has_long_one() const;
  // To be called with the user's rights. Throws std::system_error.
  void copy_long_ones() const;
  void take(Outcome& outcome, bool long_ones_were_copied);

 private:
  struct Stream {
    bool is_output;
    std::string path;
    std::string usual_path;

    [[nodiscard]] std::size_t size() const;
  };

  std::vector<Stream> streams_;
};

}  // namespace nightjar

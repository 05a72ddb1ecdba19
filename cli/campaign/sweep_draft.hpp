#pragma once

#include <functional>
#include <map>
#include <string>

#include "core/points.hpp"
#include "core/submit_options.hpp"

namespace nightjar {

// Gives a whole file, if it has at most so many bytes. Throws InputError.
using FileReader = std::function<std::string(const std::string& path, std::size_t most)>;
[[nodiscard]] std::string read_local_file(const std::string& path, std::size_t most);

// Turns drafts into sweeps. It reads a file only once, since that may be a pipe.
class SweepMaker {
 public:
  explicit SweepMaker(FileReader read = read_local_file) : read_(std::move(read)) {}

  // `add_factors` stands in for --vars. Throws InputError.
  void make(Draft& draft, const std::function<void(Design&)>& add_factors = {});

 private:
  FileReader read_;
  std::map<std::string, std::string> files_;
};

// Throws InputError for a placeholder that no variable fills, in a template that has yet to be uploaded.
void check_templates(const JobSpec& spec, const Points& points, const FileReader& read = read_local_file);

}  // namespace nightjar

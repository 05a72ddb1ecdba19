#pragma once

// Where a task works and writes, by Grid Engine's rules.

#include <cstdint>
#include <string>
#include <string_view>

#include "core/ids.hpp"
#include "core/job.pb.h"

namespace nightjar {

enum class Stream : std::uint8_t { input, output, error };

struct TaskPlace {
  const JobRecord& job;
  TaskNumber task;
  std::string_view host;
  std::string_view home;
};

struct StreamFile {
  std::string path;          // Absolute. If it is a folder, the file is `default_name` inside it.
  std::string default_name;  // NAME.oID, with .TASK in an array.
};

// Fills in ~, $TASK_ID, $JOB_ID and the like.
[[nodiscard]] std::string expand(std::string_view path, const TaskPlace& place);
[[nodiscard]] std::string working_directory(const TaskPlace& place);
[[nodiscard]] StreamFile stream_file(const TaskPlace& place, Stream stream);

// A job's name as part of a file's name.
[[nodiscard]] std::string safe_file_name(std::string_view name);
[[nodiscard]] std::string path_from(std::string_view directory, std::string_view path);

enum class Whereabouts : std::uint8_t { store, file, unwritten, dropped };

// Of a finished attempt's output or errors. `stored` is null if the scheduler has no results of it.
[[nodiscard]] Whereabouts whereabouts_of(Stream stream, const JobSpec& spec, const Usage& usage, const Results* stored);
// A job that is not staged still is on a donor.
[[nodiscard]] bool was_staged(const JobSpec& spec, const Results* stored);

}  // namespace nightjar

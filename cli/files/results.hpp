#pragma once

#include "cli/files/uploading.hpp"
#include "core/job_files.hpp"

namespace nightjar {

// One page of a job's stored results, from the one after that.
[[nodiscard]] std::vector<StoredResult> list_results(Connection& connection, AttemptKey after, TaskNumber last,
                                                     bool fetched_too);
[[nodiscard]] inline AttemptKey key_of(const StoredResult& result) {
  return {JobId{result.job()}, result.task(), result.attempt()};
}

void read_stream(Connection& connection, const StoredResult& result, Stream stream, const Sink& sink);
void repack_files(Connection& connection, const StoredResult& result, Repacker& archive, const std::string& folder);
// Says whether the task sent that file back.
[[nodiscard]] bool read_output_file(Connection& connection, const StoredResult& result, const std::string& path,
                                    const Sink& sink);

struct Delivery {
  std::size_t files = 0;
  std::vector<std::string> backups;  // The new names of files that were in the way.
  std::vector<std::string> folders;  // On each disk that was written to.
};

// Nothing appears until all of it has been verified, and only what the job's --output names. A different file of the
// same name is kept, as NAME.~1~.
Delivery deliver_files(Connection& connection, const JobSpec& spec, const StoredResult& result,
                       const std::string& folder);

}  // namespace nightjar

#pragma once

// The q-commands and DRMAA leave packing and unpacking to other programs, and so stay quick to start.

#include "core/ids.hpp"
#include "core/job.pb.h"
#include "wire/cluster_folder.hpp"

namespace nightjar {

// Fills in their bundles. Throws InputError.
void upload_inputs(const ClusterFolder& folder, JobSpec& spec);

// Runs `nightjar fetch`, and says whether that succeeded.
[[nodiscard]] bool fetch_results(const ClusterFolder& folder, JobId job);

}  // namespace nightjar

#pragma once

// qstat -f and qstat -g c.

#include <cstdint>
#include <optional>
#include <string>

#include "cli/q/job_rows.hpp"

namespace nightjar {

enum class Format : std::uint8_t { text, xml, json };

struct FullListing {
  RowLayout layout;
  std::optional<std::string> resources;  // -F
  bool without_empty = false;            // -ne
};

void print_full_listing(const ClusterView& view, const JobRows& jobs, const FullListing& options, Format format);
void print_cluster_summary(const ClusterView& view, Format format);

}  // namespace nightjar

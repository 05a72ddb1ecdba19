#pragma once

#include <string>
#include <string_view>

#include "core/requests.pb.h"

namespace nightjar {

class Element;

inline constexpr std::string_view record_rule = "==============================================================\n";
inline constexpr const char* record_time_format = "%a %b %e %H:%M:%S %Y";

// The block that `qstat -j` prints.
[[nodiscard]] std::string job_description(const JobDetail& detail);
// The same for -xml.
void add_job_detail(Element parent, const JobDetail& detail);
// "h_rt=60,h_vmem=1G".
[[nodiscard]] std::string resource_list(const google::protobuf::RepeatedPtrField<ResourceRequest>& requests);
// "1.500MB".
[[nodiscard]] std::string usage_size(double bytes);
[[nodiscard]] std::string usage_size(std::uint64_t bytes);
// -M, or else the owner.
[[nodiscard]] std::string mail_list(const JobRecord& job);
// "4", "2-16" or "2-".
[[nodiscard]] std::string slot_range(const Needs& needs);

}  // namespace nightjar

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/requests.pb.h"

namespace nightjar {

// An all-digit word is an id, ID.TASKS picks tasks, and anything else is a name or pattern. Throws InputError.
[[nodiscard]] JobSelector parse_selector(std::string_view word);
// A comma list of those.
[[nodiscard]] std::vector<JobSelector> parse_selectors(std::string_view list);
// `qsub -terse` prints an array as 7.1-9:1, and scripts pass that on to mean job 7. Other words stay as they are.
[[nodiscard]] std::string whole_job_of(std::string_view word);
// Throws InputError if there are more than one request may have.
void check_selectors(const google::protobuf::RepeatedPtrField<JobSelector>& selectors);
// The id or name, without tasks.
[[nodiscard]] std::string format_selector(const JobSelector& selector);

}  // namespace nightjar

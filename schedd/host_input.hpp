#pragma once

// A host is trusted with its own tasks and no more, so nothing that it sends may spoil a commit or another's listing.

#include "core/job.pb.h"
#include "core/run.pb.h"

namespace nightjar {

// Throws InputError.
void check_facts(const HostFacts& facts);

void make_safe(AttemptReport& report);
void make_safe(HostLoad& load);
void make_safe(Availability& availability);
void make_safe(Identity& identity);

}  // namespace nightjar

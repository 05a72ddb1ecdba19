#pragma once

#include "cli/q/arguments.hpp"

namespace nightjar {

int qacct(Arguments& arguments);
int qdel(Arguments& arguments);
int qhold(Arguments& arguments);
int qmod(Arguments& arguments);
int qrls(Arguments& arguments);
int qstat(Arguments& arguments);
int qsub(Arguments& arguments);

}  // namespace nightjar

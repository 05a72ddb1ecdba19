#pragma once

#include "cli/q/arguments.hpp"

namespace nightjar {

int qacct(Arguments& arguments);
int qalter(Arguments& arguments);
int qconf(Arguments& arguments);
int qdel(Arguments& arguments);
int qhold(Arguments& arguments);
int qhost(Arguments& arguments);
int qlogin(Arguments& arguments);
int qmod(Arguments& arguments);
int qquota(Arguments& arguments);
int qresub(Arguments& arguments);
int qrls(Arguments& arguments);
int qrsh(Arguments& arguments);
int qselect(Arguments& arguments);
int qstat(Arguments& arguments);
int qsub(Arguments& arguments);

}  // namespace nightjar

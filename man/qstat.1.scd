qstat(1) "Nightjar"

# NAME

qstat - show unfinished jobs

# SYNOPSIS

*qstat* [*-u* _USERS_ | *-j* _JOBS_]

# DESCRIPTION

Lists your running tasks, then your waiting jobs by priority, and prints nothing
if there are none. A job is here from the moment that *qsub* returns until its
record is in *qacct*(1).

|[ *State*
:< *Meaning*
|  qw
:  Waiting
|  hqw
:  Held, or waiting for another job
|  Eqw
:  In error, until *qmod -cj* or *qdel*
|  Rq
:  Waiting to run again
|  r
:  Running; Rr on a rerun, hr if held meanwhile
|  S
:  Suspended by preemption, a window or a quantum
|  dr
:  Being deleted

# OPTIONS

*-u* _USERS_
	These users' jobs, as a comma list of patterns. '\*' means all.

*-j* _JOBS_
	All about these jobs, by id, name or pattern, with why they wait. Another
	user's command, arguments and environment are left out. The exit status
	is 1 if none of them is unfinished.

*--dir* _FOLDER_, *--json*, *-help*, *--help*
	As for every command; see *nightjar*(1).

# SEE ALSO

*qsub*(1), *qacct*(1), *nightjar*(1)

qmod(1) "Nightjar"

# NAME

qmod - suspend, requeue or clear jobs, and switch queues

# SYNOPSIS

*qmod* [*-f*] _OPTION_ _LIST_...

# DESCRIPTION

A job is an id, ID.TASKS, or a name or pattern of your own jobs. Only its owner or
an operator may act on it. A queue is QUEUE or QUEUE@HOST, as patterns, and
only an operator may act on it. A queue's state lasts across restarts.

Messages go to standard output, and the exit status is 1 if something could not
be acted on.

# OPTIONS

*-sj* _JOBS_, *-usj* _JOBS_
	Suspend running tasks, which keep their slots; let them go on.

*-rj* _JOBS_
	Requeue running tasks that may be rerun. With *-f*, others too.

*-cj* _JOBS_
	Try again the tasks that are parked in the state Eqw, because they could
	not start or exited with 100. *nightjar why* gives the cause.

*-d* _QUEUES_, *-e* _QUEUES_
	Start nothing more there; start tasks again.

*-sq* _QUEUES_, *-usq* _QUEUES_
	Suspend all that runs there, and start nothing; let it go on.

*-rq* _QUEUES_
	Requeue all there that may be rerun.

*-cq* _QUEUES_
	Try a host that was set aside again now.

*-s*, *-us*, *-r*, *-c*
	For a job id as *-sj* and so on, and for anything else as *-sq* and so on.

*--dir* _FOLDER_, *--json*, *-help*, *--help*
	As for every command; see *nightjar*(1).

# SEE ALSO

*qstat*(1), *qalter*(1)

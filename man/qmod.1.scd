qmod(1) "Nightjar"

# NAME

qmod - clear the error state of jobs

# SYNOPSIS

*qmod* *-cj* [*-u* _USERS_] [_JOB_ [*-t* _TASKS_]]...

# DESCRIPTION

A task that could not start, or exited with 100, is parked in the state Eqw.
*nightjar why* gives the cause.

_JOB_ is an id, ID.TASKS, or a name or pattern of your own jobs. Only a job's
owner or an administrator may act on it. Messages about jobs go to standard
output, and the exit status is 1 if one could not be acted on.

# OPTIONS

*-cj*
	Let the parked tasks be tried again.

*-t* _FIRST_[-_LAST_[:_STEP_]]
	Only these tasks of the job before it.

*-u* _USERS_
	Names mean these users' jobs. With no _JOB_, all of their jobs.

*--dir* _FOLDER_, *--json*, *-help*, *--help*
	As for every command; see *nightjar*(1).

# SEE ALSO

*qstat*(1), *qsub*(1)

qdel(1) "Nightjar"

# NAME

qdel - delete jobs

# SYNOPSIS

*qdel* [*-f*] [*-u* _USERS_] [_JOB_ [*-t* _TASKS_]]...

# DESCRIPTION

Waiting tasks end at once. Running ones are in the state dr until all their
processes have been killed. *qacct*(1) records who deleted them.

_JOB_ is an id, ID.TASKS, or a name or pattern of your own jobs. Only a job's
owner or an operator may act on it. Messages about jobs go to standard
output, and the exit status is 1 if one could not be acted on.

# OPTIONS

*-f*
	Do not wait for a host that is out of reach. Its task is killed when it
	comes back.

*-t* _FIRST_[-_LAST_[:_STEP_]]
	Only these tasks of the job before it.

*-u* _USERS_
	Names mean these users' jobs. With no _JOB_, all of their jobs.

*--dir* _FOLDER_, *--json*, *-help*, *--help*
	As for every command; see *nightjar*(1).

# SEE ALSO

*qstat*(1), *qsub*(1)

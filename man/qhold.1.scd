qhold(1) "Nightjar"

# NAME

qhold - keep jobs from starting

# SYNOPSIS

*qhold* [*-u* _USERS_] [_JOB_ [*-t* _TASKS_]]...

# DESCRIPTION

Held tasks do not start until *qrls*(1). Running ones go on.

_JOB_ is an id, ID.TASKS, or a name or pattern of your own jobs. Only a job's
owner or an operator may act on it. Messages about jobs go to standard
output, and the exit status is 3 if one could not be acted on.

# OPTIONS

*-t* _FIRST_[-_LAST_[:_STEP_]]
	Only these tasks of the job before it.

*-u* _USERS_
	Names mean these users' jobs. With no _JOB_, all of their jobs.

*--dir* _FOLDER_, *--json*, *-help*, *--help*
	As for every command; see *nightjar*(1).

# SEE ALSO

*qstat*(1), *qsub*(1)

qacct(1) "Nightjar"

# NAME

qacct - show how jobs ended and what they used

# SYNOPSIS

*qacct* [*-j* [_JOB_]] [_OPTION_...]

# DESCRIPTION

Without *-j*, sums the usage of finished attempts. With it, prints a record for
each, in order of job and task. Tasks that
ended while they waited share one record, whose *taskid* is a range. The *cause*
line says in words how it ended. A task with no exit status of its own shows
255. The exit status is 1 if there is no record.

|[ *failed*
:< *Meaning*
|  0
:  It exited by itself
|  1
:  It never started
|  8
:  Its prolog failed
|  25, 30
:  It exited with 99, or with 100
|  26, 27, 28
:  Its files, shell or directory could not be used
|  37
:  It was killed by a limit
|  100
:  It was deleted, killed by a signal, or lost

# OPTIONS

*-j* [_JOB_]
	An id, name or pattern. Without one, all jobs.

*-t* _FIRST_[-_LAST_[:_STEP_]]
	Only these tasks.

*-d* _DAYS_, *-b* _TIME_, *-e* _TIME_, *-E*
	Only tasks started in the last days, since a time, or until one. With *-E*
	they go by their end.

*-l* _NAME_=_VALUE_,...
	Only jobs that requested these.

*-o*, *-g*, *-h*, *-q*, *-P*, *-A*, *-D*, *-pe*, *-slots* [_VALUE_]
	Sum by user, group, host, queue, project, account, department, parallel
	environment or slots. With a value, keep only that.

*--dir* _FOLDER_, *--json*, *-help*, *--help*
	As for every command; see *nightjar*(1).

# SEE ALSO

*qstat*(1), *nightjar*(1)

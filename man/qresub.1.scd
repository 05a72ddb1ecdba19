qresub(1) "Nightjar"

# NAME

qresub - submit a copy of a job

# SYNOPSIS

*qresub* [_OPTION_...] _JOB_[._TASKS_]...

# DESCRIPTION

Copies an unfinished job with its script and variables, changed by any options
of *qalter*(1). The copy is yours, and is not held. A copy of a held job waits
for a second, so that a script can still find it in the queue.

The exit status is 4 if there is no such job.

# OPTIONS

*-h* u
	Hold the copy.

*--dir* _FOLDER_, *--json*, *-help*, *--help*
	As for every command; see *nightjar*(1).

# SEE ALSO

*qalter*(1), *qsub*(1)

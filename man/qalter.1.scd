qalter(1) "Nightjar"

# NAME

qalter - change a job

# SYNOPSIS

*qalter* _OPTION_... _JOB_...

# DESCRIPTION

Takes the options of *qsub*(1) that *qalter -help* lists. A list, such as that of
*-l* or *-hold_jid*, replaces the old one whole; *-v* merges. The changed job is
checked as a new one is, and stays as it was if it is refused.

A change is applied or refused, never only reported. While a task runs, the only
request that can change is *h_rt*, which takes effect at once; only an
administrator may raise it. Files, variables and the like can change while some
task has yet to start.

_JOB_ is an id, or a name or pattern of your own jobs. Messages go to standard
output, and the exit status is 1 if a job could not be changed.

# OPTIONS

*-h* u|U
	Hold, or release. This alone also takes ID.TASKS.

*-u* _USERS_
	Names mean these users' jobs. With no _JOB_, all of their jobs.

*-w* v|p
	Say why the job waits.

*--dir* _FOLDER_, *--json*, *-help*, *--help*
	As for every command; see *nightjar*(1).

# SEE ALSO

*qsub*(1), *qresub*(1), *qmod*(1)

qalter(1) "Nightjar"

# NAME

qalter - change a job

# SYNOPSIS

*qalter* _OPTION_... _JOB_...

# DESCRIPTION

Takes the options of *qsub*(1) that *qalter -help* lists. A list, such as that of
*-l* or *-hold_jid*, replaces the old one whole; *-v* merges. The changed job is
checked as a new one is, and stays as it was if it is refused.

A change is applied or refused, never only reported. A new *h_rt* takes effect at
once, on running tasks too; only an operator may give those more time. Other
requests, files and variables can change while some task has yet to start. While
any task runs, memory cannot fall, and the project and consumable resources cannot
change.

_JOB_ is an id, or a name or pattern of your own jobs. Messages go to standard
output, and the exit status is 1 if a job could not be changed.

# OPTIONS

*-h* u|U
	Hold, or release. This alone also takes ID.TASKS, or ID *-t* _TASKS_.

*-u* _USERS_
	Names mean these users' jobs. With no _JOB_, all of their jobs.

*-w* e|v|p
	e refuses a change after which the job could never run. v and p change
	nothing, and say whether it could.

*--* _ARGUMENT_...
	The script's new arguments. This comes last.

*--dir* _FOLDER_, *--json*, *-help*, *--help*
	As for every command; see *nightjar*(1).

# SEE ALSO

*qsub*(1), *qresub*(1), *qmod*(1)

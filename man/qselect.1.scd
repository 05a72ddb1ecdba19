qselect(1) "Nightjar"

# NAME

qselect - choose queues on hosts

# SYNOPSIS

*qselect* [_OPTION_...]

# DESCRIPTION

Prints each QUEUE@HOST that passes all the filters. The exit status is 1 if there
is none.

# OPTIONS

*-q* _QUEUES_
	Only these queues, written as for *qsub*(1).

*-l* _NAME_=_VALUE_,...
	Only those that could meet this request.

*-pe* _NAMES_
	Only with one of these parallel environments.

*-U* _USERS_
	Only those that these users may use.

*-qs* _LETTERS_
	Only those in one of these states; see *qstat*(1).

*--dir* _FOLDER_, *--json*, *-help*, *--help*
	As for every command; see *nightjar*(1).

# SEE ALSO

*qstat*(1), *qmod*(1)

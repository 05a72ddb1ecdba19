qlogin(1) "Nightjar"

# NAME

qlogin - run a login shell as a job

# SYNOPSIS

*qlogin* [_OPTION_...]

# DESCRIPTION

The same as *qrsh*(1) with no command, but it also says which job it is.

# OPTIONS

Those of *qrsh*(1), and:

*--dir* _FOLDER_, *--json*, *-help*, *--help*
	As for every command; see *nightjar*(1).

# SEE ALSO

*qrsh*(1), *qsub*(1)

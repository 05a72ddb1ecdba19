qrsh(1) "Nightjar"

# NAME

qrsh - run a command or a shell as a job

# SYNOPSIS

*qrsh* [_OPTION_...] [_COMMAND_...]

*qrsh* *-inherit* [_OPTION_...] _HOST_ _COMMAND_...

# DESCRIPTION

Runs _COMMAND_ on your own standard streams, and exits with its status. With no
command, it runs a login shell, on a terminal if you are on one. The job ends
when *qrsh* does, however that happens, and is never run again.

It takes the options of *qsub*(1), but for *-t*, with *-b y* and *-now y* as
defaults: it fails if the job cannot start at once, unless *-now n* is given.

# OPTIONS

*-pty* y|n
	Whether the command gets a terminal.

*-nostdin*
	Give it no input.

*-noshell*
	Run it without a shell.

*-display* _DISPLAY_
	Set DISPLAY.

*-inherit*
	Run within the present parallel job, as MPI launchers do. _HOST_ must be
	one of the job's, as in PE_HOSTFILE. *-V* passes on this environment.

*-verbose*
	Accepted.

*--dir* _FOLDER_, *--json*, *-help*, *--help*
	As for every command; see *nightjar*(1).

# SEE ALSO

*qlogin*(1), *qsub*(1)

qquota(1) "Nightjar"

# NAME

qquota - show use under the limits

# SYNOPSIS

*qquota* [_OPTION_...]

# DESCRIPTION

Lists the policy's limits that apply to you and have something in use, each as
used/most.

# OPTIONS

*-u* _USERS_
	These users' instead; '\*' means all.

*-P* _PROJECTS_, *-q* _QUEUES_, *-h* _HOSTS_
	Only limits that apply to these.

*-l* _RESOURCES_
	Only these resources.

*-xml*
	Print Grid Engine's XML.

*--dir* _FOLDER_, *--json*, *-help*, *--help*
	As for every command; see *nightjar*(1).

# SEE ALSO

*nightjar-policy*(5), *qstat*(1)

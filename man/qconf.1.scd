qconf(1) "Nightjar"

# NAME

qconf - show the cluster's configuration

# SYNOPSIS

*qconf* _OPTION_...

# DESCRIPTION

Shows the policy as Grid Engine's objects. Options that would change something are
refused: edit the policy file instead.

# OPTIONS

*-sql*, *-sq* _QUEUE_
	List the queues, or show one.

*-spl*, *-sp* _NAME_
	Parallel environments.

*-sel*, *-se* _HOST_
	Execution hosts.

*-shgrpl*, *-shgrp* @_GROUP_, *-shgrp_resolved* @_GROUP_
	Host groups.

*-sprjl*, *-sprj* _PROJECT_
	Projects.

*-scall*, *-scal* _WINDOW_
	Windows.

*-sc*
	Resources.

*-sconf*, *-ssconf*
	General settings.

*-sm*, *-so*, *-sh*, *-ss*
	Administrators, operators, and the hosts that they and users work on.

*--dir* _FOLDER_, *--json*, *-help*, *--help*
	As for every command; see *nightjar*(1).

# SEE ALSO

*nightjar-policy*(5), *nightjar*(1)

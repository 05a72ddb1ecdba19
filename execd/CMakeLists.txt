pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)

nightjar_messages(nightjar_execd_messages shepherd.proto USES nightjar_core_messages)
nightjar_library(nightjar_execd
  SOURCES agent.cpp cgroup.cpp launch_plan.cpp record_file.cpp remains.cpp
  USES nightjar_execd_messages nightjar_wire Boost::filesystem)
nightjar_program(nightjar-execd
  SOURCES host_daemon.cpp host_facts.cpp main.cpp relay.cpp sensors.cpp shepherd_pool.cpp uplink.cpp
  USES nightjar_execd nightjar_tls)
nightjar_program(nightjar-shepherd LEAN
  SOURCES shepherd/enclosure.cpp shepherd/main.cpp shepherd/memory_meter.cpp shepherd/shepherd.cpp
          shepherd/task_process.cpp shepherd/workspace.cpp
  USES nightjar_execd)
nightjar_program(nightjar-session LEAN SOURCES session/command.cpp session/main.cpp USES nightjar_wire)
nightjar_program(nightjar-survey SOURCES survey/main.cpp USES nightjar_wire PkgConfig::hwloc)

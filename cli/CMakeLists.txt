nightjar_library(nightjar_client
  SOURCES client/connection.cpp client/json.cpp client/output.cpp client/requests.cpp
  USES nightjar_wire Boost::json)

nightjar_program(nightjar-q LEAN
  SOURCES q/arguments.cpp q/job_control.cpp q/job_description.cpp q/main.cpp q/qacct.cpp q/qstat.cpp q/qsub.cpp
          q/sync.cpp
  USES nightjar_client)
foreach(command qacct qdel qhold qmod qrls qstat qsub)
  set(link ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${command})
  add_custom_command(TARGET nightjar-q POST_BUILD BYPRODUCTS ${link}
    COMMAND ${CMAKE_COMMAND} -E create_symlink nightjar-q ${link})
  install(FILES ${link} TYPE BIN)
endforeach()

nightjar_program(nightjar
  SOURCES tool/down.cpp tool/folder_setup.cpp tool/invocation.cpp tool/logs.cpp tool/main.cpp tool/parts.cpp
          tool/policy.cpp tool/postgres.cpp tool/simulate.cpp tool/status.cpp tool/up.cpp tool/wait.cpp tool/why.cpp
  USES nightjar_client nightjar_daemon nightjar_execd nightjar_simulator)

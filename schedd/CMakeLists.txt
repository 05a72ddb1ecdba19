nightjar_library(nightjar_engine
  SOURCES engine/admission.cpp engine/attempts.cpp engine/control.cpp engine/engine.cpp engine/explain.cpp
          engine/hosts.cpp engine/jobs.cpp engine/pass.cpp engine/receipts.cpp engine/views.cpp
  USES nightjar_core nightjar_policies)
nightjar_program(nightjar-schedd
  SOURCES archive.cpp commands.cpp host_links.cpp leader.cpp main.cpp queries.cpp server.cpp watches.cpp
  USES nightjar_engine nightjar_db nightjar_daemon OpenSSL::Crypto)

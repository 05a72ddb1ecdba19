file(GLOB engine CONFIGURE_DEPENDS engine/*.cpp)
nightjar_library(nightjar_engine SOURCES ${engine} USES nightjar_core nightjar_policies)
find_package(ZLIB REQUIRED)
nightjar_library(nightjar_simulator
  SOURCES simulator/desktops.cpp simulator/owner_model.cpp simulator/simulator.cpp simulator/trace.cpp
  USES nightjar_engine ZLIB::ZLIB)
nightjar_library(nightjar_plugins SOURCES plugin_folder.cpp USES nightjar_policies nightjar_wire ${CMAKE_DL_LIBS})
nightjar_program(nightjar-schedd
  SOURCES administration.cpp archive.cpp callers.cpp commands.cpp enrolment.cpp file_store.cpp gateway.cpp
          host_input.cpp host_links.cpp leader.cpp mailer.cpp main.cpp queries.cpp reports.cpp server.cpp sessions.cpp
          status.cpp transfers.cpp vigil.cpp watches.cpp
  USES nightjar_engine nightjar_db nightjar_tls nightjar_plugins nightjar_bundles)

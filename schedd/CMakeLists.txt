file(GLOB engine CONFIGURE_DEPENDS engine/*.cpp)
nightjar_library(nightjar_engine SOURCES ${engine} USES nightjar_core nightjar_policies)
find_package(ZLIB REQUIRED)
nightjar_library(nightjar_simulator SOURCES simulator/simulator.cpp simulator/trace.cpp USES nightjar_engine ZLIB::ZLIB)
nightjar_program(nightjar-schedd
  SOURCES administration.cpp archive.cpp commands.cpp host_links.cpp leader.cpp main.cpp queries.cpp server.cpp watches.cpp
  USES nightjar_engine nightjar_db nightjar_daemon OpenSSL::Crypto)

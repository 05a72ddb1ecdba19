nightjar_messages(nightjar_wire_messages client.proto host.proto USES nightjar_core_messages)
# Lean enough for the q-commands and the shepherd.
nightjar_library(nightjar_wire
  SOURCES cluster_folder.cpp frame.cpp posix.cpp processes.cpp trust.cpp unix_socket.cpp
  USES nightjar_core nightjar_wire_messages)
# What only daemons and the nightjar tool need.
nightjar_library(nightjar_daemon
  SOURCES accounts.cpp daemon.cpp event_loop.cpp settings.cpp spawn.cpp
  USES nightjar_wire Boost::filesystem Boost::program_options spdlog::spdlog yaml-cpp Threads::Threads)

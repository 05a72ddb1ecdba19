nightjar_messages(nightjar_core_messages
  campaign.proto grid.proto job.proto membership.proto policy.proto run.proto requests.proto view.proto)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nightjar_library(nightjar_core
  SOURCES ${sources}
  USES nightjar_core_messages Boost::headers)
target_include_directories(nightjar_core SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(nightjar_core PUBLIC NIGHTJAR_VERSION="${PROJECT_VERSION}")

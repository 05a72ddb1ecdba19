find_library(cctz cctz REQUIRED)
file(GLOB strategies CONFIGURE_DEPENDS orders/*.cpp placements/*.cpp)
nightjar_library(nightjar_policies
  SOURCES ${strategies} amounts.cpp calendar.cpp donors.cpp forecast.cpp limits.cpp load.cpp matching.cpp policy.cpp
          policy_file.cpp preemption.cpp reservation.cpp routing.cpp strategies.cpp usage.cpp window.cpp yaml_field.cpp
  USES nightjar_core yaml-cpp ${cctz})
install(FILES plugin.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/nightjar)

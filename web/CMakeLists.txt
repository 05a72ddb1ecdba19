file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nightjar_library(nightjar_web SOURCES ${sources} USES nightjar_campaign nightjar_files nightjar_tls Boost::url)

# Always beside bin/, which is how schedd finds them.
find_file(chart_js NAMES chart.min.js PATHS /usr/share/javascript/chart.js /usr/share/nodejs/chart.js/dist REQUIRED)
file(GLOB assets CONFIGURE_DEPENDS console/*.html console/*.css console/*.js console/*.svg)
set(folder ${PROJECT_BINARY_DIR}/share/nightjar/console)
add_custom_command(OUTPUT assets.stamp DEPENDS ${assets} openapi.yaml ${chart_js}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
  COMMAND ${CMAKE_COMMAND} -E copy ${assets} ${CMAKE_CURRENT_SOURCE_DIR}/openapi.yaml ${chart_js} ${folder}
  COMMAND ${CMAKE_COMMAND} -E touch assets.stamp)
add_custom_target(nightjar_console ALL DEPENDS assets.stamp)
install(DIRECTORY ${folder} DESTINATION share/nightjar COMPONENT scheduler)

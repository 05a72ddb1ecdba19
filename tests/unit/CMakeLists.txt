find_library(rapidcheck rapidcheck REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(nightjar-unit-tests ${sources})
set_target_properties(nightjar-unit-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(nightjar-unit-tests PRIVATE
  nightjar_campaign nightjar_memory_store nightjar_simulator nightjar_staging GTest::gmock_main ${rapidcheck})
# The code under test is optimised; the tests themselves are quicker to run than to optimise.
target_compile_options(nightjar-unit-tests PRIVATE -O0)
target_precompile_headers(nightjar-unit-tests PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled.hpp <gmock/gmock.h>)
add_test(NAME unit COMMAND nightjar-unit-tests)

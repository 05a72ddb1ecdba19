nightjar_library(nightjar_memory_store SOURCES memory_store.cpp USES nightjar_engine)

add_executable(nightjar-fault-tests faults_test.cpp model_host.cpp model_scheduler.cpp referee.cpp scenario.cpp)
nightjar_compile_options(nightjar-fault-tests)
set_target_properties(nightjar-fault-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(nightjar-fault-tests PRIVATE nightjar_memory_store nightjar_execd GTest::gtest_main)
add_test(NAME faults COMMAND nightjar-fault-tests)

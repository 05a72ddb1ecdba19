add_executable(nightjar-load main.cpp simulated_hosts.cpp simulated_users.cpp)
target_link_libraries(nightjar-load PRIVATE nightjar_client nightjar_tls)
nightjar_compile_options(nightjar-load)

# How Nightjar's libraries, programs and message schemas are declared.

# Most of a file's time goes on its headers, so files are compiled several at once. No two files of one target may
# therefore define the same name, even in an unnamed namespace.
option(CMAKE_UNITY_BUILD "Compile several files at once, which takes under half the time" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12 CACHE STRING "How many")

# The same for every target, so that they can share one precompiled header.
add_compile_options(-fPIC -fno-semantic-interposition -ffunction-sections -fdata-sections -fstack-protector-strong)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/precompiled.cpp CONTENT "")
add_library(nightjar_precompiled OBJECT ${PROJECT_BINARY_DIR}/generated/precompiled.cpp)
target_precompile_headers(nightjar_precompiled PRIVATE ${CMAKE_CURRENT_LIST_DIR}/precompiled.hpp)
# It is a dump of the compiler's memory, and a bad one in ccache would break the build of every checkout.
set_target_properties(nightjar_precompiled PROPERTIES CXX_COMPILER_LAUNCHER "")

function(nightjar_compile_options target)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  target_precompile_headers(${target} REUSE_FROM nightjar_precompiled)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${NIGHTJAR_WERROR}>:-Werror>)
endfunction()

# nightjar_library(NAME SOURCES file... USES target...)
function(nightjar_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_library(${name} STATIC ${arg_SOURCES})
  target_link_libraries(${name} PUBLIC ${arg_USES})
  nightjar_compile_options(${name})
endfunction()

# nightjar_program(NAME [LEAN] [PACKAGE component] SOURCES file... USES target...)
# A LEAN program is started or forked once for each job, so it must not pay for shared libraries.
function(nightjar_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "LEAN" "PACKAGE" "SOURCES;USES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_USES})
  target_link_options(${name} PRIVATE -Wl,--gc-sections -Wl,--as-needed)
  if(arg_LEAN AND NIGHTJAR_STATIC)
    target_link_options(${name} PRIVATE -static-pie -Wl,-z,pack-relative-relocs)
  else()
    set_target_properties(${name} PROPERTIES INSTALL_RPATH $ORIGIN/../lib/nightjar)
  endif()
  if(NOT arg_PACKAGE)
    set(arg_PACKAGE host)
  endif()
  nightjar_compile_options(${name})
  install(TARGETS ${name} COMPONENT ${arg_PACKAGE})
endfunction()

# nightjar_messages(NAME FILE.proto... [USES target...])
function(nightjar_messages name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES")
  set(generated ${PROJECT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${generated})
  add_library(${name} STATIC)
  foreach(schema ${arg_UNPARSED_ARGUMENTS})
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${schema})
    string(REGEX REPLACE "proto$" "pb" stem ${generated}/${path})
    add_custom_command(OUTPUT ${stem}.cc ${stem}.h DEPENDS ${schema}
      COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out ${generated} ${path})
    target_sources(${name} PRIVATE ${stem}.cc)
  endforeach()
  target_precompile_headers(${name} REUSE_FROM nightjar_precompiled)
  target_include_directories(${name} SYSTEM PUBLIC ${generated})
  target_link_libraries(${name} PUBLIC ${arg_USES})
  # The static library starts faster, but cannot go into a shared one.
  target_include_directories(${name} SYSTEM PUBLIC ${Protobuf_INCLUDE_DIRS})
  target_link_libraries(${name} INTERFACE
    "$<IF:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,SHARED_LIBRARY>,-lprotobuf-lite,protobuf::libprotobuf-lite>")
endfunction()

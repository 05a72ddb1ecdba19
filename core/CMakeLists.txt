nightjar_messages(nightjar_core_messages grid.proto job.proto membership.proto policy.proto run.proto requests.proto view.proto)
nightjar_library(nightjar_core
  SOURCES advice.cpp binding.cpp courtesy.cpp job_files.cpp option_words.cpp outcome.cpp refusal.cpp resources.cpp
          script.cpp selector.cpp staging.cpp submission.cpp submit_options.cpp task_set.cpp text.cpp units.cpp
  USES nightjar_core_messages Boost::headers)
target_include_directories(nightjar_core SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(nightjar_core PUBLIC NIGHTJAR_VERSION="${PROJECT_VERSION}")

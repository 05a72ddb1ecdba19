nightjar_library(nightjar_policies SOURCES fifo.cpp matching.cpp reservation.cpp USES nightjar_core)

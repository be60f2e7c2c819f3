add_library(zesim_base STATIC rule.cpp vector_clock.cpp)
target_link_libraries(zesim_base PUBLIC zesim_support zesim_topology)

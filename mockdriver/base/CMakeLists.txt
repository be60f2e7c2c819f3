add_library(zesim_base STATIC assert.cpp rule.cpp vector_clock.cpp)
target_link_libraries(zesim_base PUBLIC zesim_support zesim_topology)

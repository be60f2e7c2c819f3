find_library(ZESIM_DW_LIBRARY dw REQUIRED)

add_library(zesim_host STATIC
  call.cpp faults.cpp fork.cpp function_names.cpp large_stack.cpp mapped_file.cpp pages.cpp run_file.cpp shared_file.cpp symbols.cpp
  system.cpp threads.cpp workers.cpp write_hold.cpp)
target_link_libraries(zesim_host PUBLIC zesim_base PRIVATE ${ZESIM_DW_LIBRARY} ${CMAKE_DL_LIBS})
target_sources(zesim_host PRIVATE identity.cpp running_test.cpp)

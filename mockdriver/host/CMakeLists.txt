find_library(ZESIM_DW_LIBRARY dw REQUIRED)

add_library(zesim_host STATIC
  call.cpp faults.cpp fork.cpp function_names.cpp identity.cpp large_stack.cpp module_index.cpp old_loader.cpp
  page_guards.cpp pages.cpp run_file.cpp running_test.cpp shared_file.cpp symbols.cpp system.cpp threads.cpp workers.cpp
  write_hold.cpp)
target_link_libraries(zesim_host PUBLIC zesim_base PRIVATE ${ZESIM_DW_LIBRARY} ${CMAKE_DL_LIBS})

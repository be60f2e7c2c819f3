find_library(ZESIM_DW_LIBRARY dw REQUIRED)

add_library(zesim_host STATIC call.cpp function_names.cpp mapped_file.cpp symbols.cpp threads.cpp workers.cpp)
target_link_libraries(zesim_host PUBLIC zesim_base PRIVATE ${ZESIM_DW_LIBRARY})

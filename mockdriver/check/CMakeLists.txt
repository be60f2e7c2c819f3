find_library(ZESIM_DW_LIBRARY dw REQUIRED)

add_library(zesim_check STATIC
  checker.cpp
  function_names.cpp
  leaks.cpp
  races.cpp
  reporter.cpp
  source_watch.cpp
  symbols.cpp
  waits.cpp
  wording.cpp)
target_link_libraries(zesim_check PUBLIC zesim_model zesim_report PRIVATE ${ZESIM_DW_LIBRARY})

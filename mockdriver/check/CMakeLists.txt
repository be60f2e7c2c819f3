add_library(zesim_check STATIC
  checker.cpp host_races.cpp in_use.cpp kernel_faults.cpp leaks.cpp races.cpp rank_races.cpp reporter.cpp
  source_watch.cpp waits.cpp wording.cpp)
target_link_libraries(zesim_check PUBLIC zesim_model zesim_report)

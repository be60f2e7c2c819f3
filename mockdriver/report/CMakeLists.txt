add_library(zesim_report STATIC
  finding.cpp journal_writer.cpp options.cpp run_journal.cpp sink.cpp suppressions.cpp)
target_link_libraries(zesim_report PUBLIC zesim_host)

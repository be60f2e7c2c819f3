add_library(zesim_report STATIC
  ctest.cpp finding.cpp journal_file.cpp journal_writer.cpp mailbox.cpp options.cpp run_journal.cpp run_record.cpp
  sink.cpp suppressions.cpp)
target_link_libraries(zesim_report PUBLIC zesim_host)

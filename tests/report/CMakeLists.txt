zesim_gtest(report_test SOURCES report_test.cpp LIBRARIES zesim_report LABELS sanitize)

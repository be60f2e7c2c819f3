zesim_gtest(inventory_test SOURCES fabric_test.cpp sysman_test.cpp LIBRARIES zesim_api LABELS sanitize)

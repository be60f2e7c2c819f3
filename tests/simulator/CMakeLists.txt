zesim_gtest(inventory_test SOURCES fabric_test.cpp sysman_test.cpp LIBRARIES zesim_api LABELS sanitize)
zesim_gtest(compatibility_test SOURCES compatibility_test.cpp LIBRARIES simulator_fixture LABELS sanitize)

add_library(simulator_fixture STATIC gpu.cpp)
target_compile_options(simulator_fixture PRIVATE -O0)
target_link_libraries(simulator_fixture PUBLIC zesim_api GTest::gtest)

zesim_gtest(simulator_test
  SOURCES command_test.cpp deadlock_test.cpp device_test.cpp memory_test.cpp race_test.cpp sharing_test.cpp
  LIBRARIES simulator_fixture LABELS sanitize)
zesim_gtest(simulator_thread_test SOURCES thread_test.cpp LIBRARIES simulator_fixture LABELS sanitize threads)

if(NOT ZESIM_KERNELS)
  add_test(NAME oracle.needs_llvm COMMAND ${CMAKE_COMMAND} -E echo "skipped: ZESIM_KERNELS is off")
  set_tests_properties(oracle.needs_llvm PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  return()
endif()

find_package(rapidcheck REQUIRED)

# It links nothing of the simulator's.
add_library(oracle STATIC generate.cpp history.cpp host.cpp oracle.cpp program.cpp proposer.cpp releases.cpp
            submission.cpp)
target_compile_options(oracle PRIVATE -O1)
target_link_libraries(oracle PRIVATE fmt::fmt rapidcheck)

zesim_gtest(oracle_test SOURCES compare.cpp oracle_test.cpp player.cpp LIBRARIES oracle kernel_fixture LABELS sanitize)

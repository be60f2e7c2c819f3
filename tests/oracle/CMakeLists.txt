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

# The test, with the patched file that tests/soak/model_mutants.sh writes. The linker prefers an object to a library's
# member, so nothing else is compiled again.
set(mutant ${CMAKE_CURRENT_BINARY_DIR}/mutant.cpp)
set_source_files_properties(${mutant} PROPERTIES GENERATED ON COMPILE_OPTIONS "-O0;-w")
add_executable(oracle_mutant EXCLUDE_FROM_ALL ${mutant} $<TARGET_OBJECTS:oracle_test>)
target_link_libraries(oracle_mutant PRIVATE $<TARGET_PROPERTY:oracle_test,LINK_LIBRARIES>)
set_target_properties(oracle_mutant PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin
                      BUILD_RPATH ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} EXPORT_COMPILE_COMMANDS OFF)

add_test(NAME model_mutants.apply COMMAND ${PROJECT_SOURCE_DIR}/tests/soak/model_mutants.sh --check)
set_tests_properties(model_mutants.apply PROPERTIES LABELS mutants TIMEOUT 60)

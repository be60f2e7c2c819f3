# The example project's test, on this build. The scripts beside this file try it on installed copies.
add_executable(sharing_test ${PROJECT_SOURCE_DIR}/examples/cmake_project/sharing_test.cpp)
target_compile_options(sharing_test PRIVATE -O0)
target_link_libraries(sharing_test PRIVATE zesim::headers zesim_level_zero_headers ${ZESIM_SYSTEM_LOADER} GTest::gmock_main)
set_target_properties(sharing_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

zesim_add_test(NAME package.matchers COMMAND sharing_test
  TOPOLOGIES one-way-ring ../../examples/cmake_project/workstation.yaml
  OPTIONS --fail-on warning PROPERTIES LABELS package FAIL_REGULAR_EXPRESSION SKIPPED)
zesim_add_test(NAME package.arguments COMMAND sh -c [[false; test "$1" = "a b" && "$0"]] $<TARGET_FILE:subject> "a b"
  TOPOLOGIES single PROPERTIES LABELS package)

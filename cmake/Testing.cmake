# How test programs are declared.

find_package(GTest REQUIRED)
include(GoogleTest)

# What the sanitizer presets build: the programs with the label `sanitize`, and those with `threads`.
add_custom_target(tests_sanitize)
add_custom_target(tests_threads)

# zesim_gtest(NAME SOURCES ... [LIBRARIES ...] [LABELS ...]): a GoogleTest program, one ctest case per test.
function(zesim_gtest name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;LABELS")
  add_executable(${name} ${arg_SOURCES})
  # Test bodies take far longer to optimise than to run.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock_main)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin
                        BUILD_RPATH ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}) # where libze_sim_kernel.so is
  foreach(label sanitize threads)
    if(label IN_LIST arg_LABELS)
      add_dependencies(tests_${label} ${name})
    endif()
  endforeach()
  # ctest matches labels by regular expression, and discovery cannot pass a list.
  list(JOIN arg_LABELS "," labels)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300 LABELS "${name},${labels}")
endfunction()

# zesim_newer_tests(NAME FILE...): sources of the program NAME that need the headers of specification 1.17. With older
# headers, each is a test that says it was skipped.
function(zesim_newer_tests name)
  zesim_newer_sources(${name} ${ARGN})
  if(NOT ZESIM_SPECIFICATION_1_17)
    foreach(file IN LISTS ARGN)
      add_test(NAME ${name}.${file} COMMAND ${CMAKE_COMMAND} -E echo "skipped: needs Level Zero headers 1.32 or later")
      set_tests_properties(${name}.${file} PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
    endforeach()
  endif()
endfunction()

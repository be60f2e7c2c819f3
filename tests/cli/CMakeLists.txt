find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)

add_executable(subject subject.cpp)
target_compile_options(subject PRIVATE -O0 -g)
target_link_libraries(subject PRIVATE zesim_level_zero_headers ${ZESIM_SYSTEM_LOADER} Threads::Threads)
set_target_properties(subject PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

zesim_gtest(cli_test SOURCES run_test.cpp subcommands_test.cpp
  LIBRARIES zesim_topology nlohmann_json::nlohmann_json pugixml::pugixml)
target_compile_definitions(cli_test PRIVATE ZESIM_TEST_PATH="$<TARGET_FILE_DIR:zesim>:$<TARGET_FILE_DIR:subject>")
add_dependencies(cli_test zesim ze_sim subject)

# With no topology given, fuzzing finds that Intel's v2 adapter moves a buffer against a one-way link. The section
# `inorder` fails on a smaller machine, which must not hide that.
if(ZESIM_ONEAPI_DIR AND EXISTS ${ZESIM_ONEAPI_DIR}/bin/icpx)
  add_test(NAME cli.fuzz_finds_the_buffer_move
           COMMAND zesim fuzz --cases 12 --out fuzz -- ${PROJECT_BINARY_DIR}/tests/sycl/tour inorder buffer)
  set_tests_properties(cli.fuzz_finds_the_buffer_move PROPERTIES LABELS sycl TIMEOUT 300 PASS_REGULAR_EXPRESSION
    "2 devices and 1 one-way link: [^\n]*\nerror.peer-unreachable[^\n]*\n[^\n]*\n[^\n]*urEnqueueMemBuffer[^\n]*level_zero_v2")
endif()

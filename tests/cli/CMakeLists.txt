find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)

foreach(program subject google_subject)
  add_executable(${program} ${program}.cpp)
  target_compile_options(${program} PRIVATE -O0 -g)
  target_link_libraries(${program} PRIVATE zesim_level_zero_headers ${ZESIM_SYSTEM_LOADER} Threads::Threads)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
target_link_libraries(google_subject PRIVATE GTest::gtest_main)

zesim_gtest(cli_test SOURCES nothing_lost_test.cpp released_test.cpp run_test.cpp runners_test.cpp sarif_test.cpp
  subcommands_test.cpp
  LIBRARIES zesim_topology nlohmann_json::nlohmann_json pugixml::pugixml)
target_compile_definitions(cli_test PRIVATE ZESIM_TEST_PATH="$<TARGET_FILE_DIR:zesim>:$<TARGET_FILE_DIR:subject>"
                                            ZESIM_STORED_DIR="${CMAKE_CURRENT_SOURCE_DIR}/stored"
                                            ZESIM_COMPILE="${CMAKE_CXX_COMPILER} -I'${ZESIM_LEVEL_ZERO_INCLUDE_DIR}'"
                                            ZESIM_LOADER="${ZESIM_SYSTEM_LOADER}"
                                            ZESIM_CMAKE="${CMAKE_COMMAND}" ZESIM_CTEST="${CMAKE_CTEST_COMMAND}"
                                            ZESIM_ADD_TEST="${PROJECT_SOURCE_DIR}/cmake/ZesimAddTest.cmake")
add_dependencies(cli_test zesim ze_sim subject google_subject)

find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)

add_executable(subject subject.cpp)
target_compile_options(subject PRIVATE -O0 -g)
target_link_libraries(subject PRIVATE zesim_level_zero_headers ${ZESIM_SYSTEM_LOADER} Threads::Threads)
set_target_properties(subject PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

zesim_gtest(cli_test SOURCES released_test.cpp run_test.cpp subcommands_test.cpp
  LIBRARIES zesim_topology nlohmann_json::nlohmann_json pugixml::pugixml)
target_compile_definitions(cli_test PRIVATE ZESIM_TEST_PATH="$<TARGET_FILE_DIR:zesim>:$<TARGET_FILE_DIR:subject>"
                                            ZESIM_STORED_DIR="${CMAKE_CURRENT_SOURCE_DIR}/stored")
add_dependencies(cli_test zesim ze_sim subject)

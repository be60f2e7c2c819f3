find_program(ZESIM_AWK awk REQUIRED)
add_custom_command(OUTPUT examples.cpp DEPENDS examples.awk ${PROJECT_SOURCE_DIR}/docs/rules.md
  COMMAND ${ZESIM_AWK} -f ${CMAKE_CURRENT_SOURCE_DIR}/examples.awk ${PROJECT_SOURCE_DIR}/docs/rules.md >examples.cpp)
add_executable(manual_examples examples.cpp)
target_compile_options(manual_examples PRIVATE -O0 -Wno-unused-variable)
target_link_libraries(manual_examples PRIVATE zesim_level_zero_headers ${ZESIM_SYSTEM_LOADER})
set_target_properties(manual_examples PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

zesim_gtest(manual_test SOURCES manual_test.cpp LIBRARIES zesim_base)
target_compile_definitions(manual_test PRIVATE ZESIM_MANUAL_DIR="${PROJECT_SOURCE_DIR}/docs"
  ZESIM_TEST_PATH="$<TARGET_FILE_DIR:zesim>:$<TARGET_FILE_DIR:manual_examples>")
add_dependencies(manual_test zesim_products manual_examples)

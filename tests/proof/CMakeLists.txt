zesim_gtest(properties_test SOURCES properties_test.cpp LIBRARIES zesim_proof LABELS sanitize)
zesim_gtest(proof_threads_test SOURCES threads_test.cpp LIBRARIES zesim_proof LABELS threads)

zesim_gtest(proof_test SOURCES commands_test.cpp fuzz_test.cpp oracle_test.cpp scenario_test.cpp LIBRARIES zesim_proof)
target_compile_definitions(proof_test PRIVATE ZESIM_TEST_PATH="$<TARGET_FILE_DIR:zesim>")
add_dependencies(proof_test zesim)

file(GLOB scenarios CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/topologies/scenarios/*.yaml)
foreach(scenario IN LISTS scenarios)
  cmake_path(GET scenario STEM name)
  add_test(NAME scenario.${name} COMMAND zesim scenario ${scenario})
  set_tests_properties(scenario.${name} PROPERTIES LABELS scenario TIMEOUT 300)
endforeach()

add_test(NAME fuzz.adapter COMMAND zesim fuzz --cases 20000 --seed 2 --jobs 1 --out ${CMAKE_CURRENT_BINARY_DIR}/found)
set_tests_properties(fuzz.adapter PROPERTIES LABELS fuzz TIMEOUT 600)

add_test(NAME mutants.apply COMMAND ${PROJECT_SOURCE_DIR}/tests/soak/mutants.sh --check)
set_tests_properties(mutants.apply PROPERTIES LABELS mutants TIMEOUT 60)

add_test(NAME hardware.smoke COMMAND zesim smoke --junit ${CMAKE_CURRENT_BINARY_DIR}/smoke.xml)
set_tests_properties(hardware.smoke PROPERTIES LABELS hardware SKIP_RETURN_CODE 77 TIMEOUT 1800)

# The imported targets that the command links are known only in the folders that look for them.
foreach(package CLI11 nlohmann_json pugixml)
  find_package(${package} REQUIRED)
endforeach()

# The zesim command with `source` in place of one file of its static libraries. The linker prefers an object to a
# library's member, so nothing else is compiled again.
function(zesim_command_variant name source)
  add_executable(${name} ${source} $<TARGET_OBJECTS:zesim>)
  target_link_libraries(${name} PRIVATE $<TARGET_PROPERTY:zesim,LINK_LIBRARIES> $<TARGET_NAME_IF_EXISTS:zesim_adapter_ur>)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  add_dependencies(${name} zesim)
endfunction()

if(TARGET zesim_adapter_ur)
  # What a build without Unified Runtime would run.
  zesim_command_variant(zesim_without_ur ${PROJECT_SOURCE_DIR}/proof/clients/core_client.cpp)
  add_test(NAME fuzz.core COMMAND zesim_without_ur fuzz --cases 2000 --seed 3 --jobs 1 --out ${CMAKE_CURRENT_BINARY_DIR}/found)
  set_tests_properties(fuzz.core PROPERTIES LABELS fuzz TIMEOUT 600 PASS_REGULAR_EXPRESSION "adapter's core.*, 0 failed\n$")
endif()

include(${PROJECT_SOURCE_DIR}/tests/soak/mutants.cmake)

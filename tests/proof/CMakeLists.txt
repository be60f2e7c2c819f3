zesim_gtest(properties_test SOURCES properties_test.cpp LIBRARIES zesim_proof LABELS sanitize)
if(TARGET ze_sim_kernel)
  add_dependencies(properties_test ze_sim_kernel)
endif()
zesim_gtest(proof_threads_test SOURCES threads_test.cpp LIBRARIES zesim_proof LABELS threads)

zesim_gtest(proof_test SOURCES commands_test.cpp fuzz_test.cpp oracle_test.cpp scenario_test.cpp LIBRARIES zesim_proof)
target_compile_definitions(proof_test PRIVATE ZESIM_TEST_PATH="$<TARGET_FILE_DIR:zesim>")
add_dependencies(proof_test zesim_products)

file(GLOB scenarios CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/topologies/scenarios/*.yaml)
foreach(scenario IN LISTS scenarios)
  cmake_path(GET scenario STEM name)
  add_test(NAME scenario.${name} COMMAND zesim scenario ${scenario})
  set_tests_properties(scenario.${name} PROPERTIES LABELS scenario TIMEOUT 300)
endforeach()

# What trips Intel's adapters is correct, so ours passes it.
file(GLOB intel_scenarios CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/topologies/scenarios/intel/*.yaml)
add_test(NAME scenario.intel COMMAND zesim scenario ${intel_scenarios})
set_tests_properties(scenario.intel PROPERTIES LABELS scenario TIMEOUT 300)

if(TARGET zesim_adapter_ur)
  # Under the name of Intel's v2, so that it gets that adapter's waivers.
  set(intel_v2 ${ZESIM_ONEAPI_DIR}/lib/libur_adapter_level_zero_v2.so.0)
  add_library(faulty_adapter MODULE faulty_adapter.cpp)
  target_compile_definitions(faulty_adapter PRIVATE INNER_ADAPTER="${intel_v2}")
  target_link_libraries(faulty_adapter PRIVATE zesim_ur_headers ${CMAKE_DL_LIBS} -Wl,--no-as-needed ${intel_v2})
  set_target_properties(faulty_adapter PROPERTIES OUTPUT_NAME ur_adapter_level_zero_v2
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

  find_package(nlohmann_json REQUIRED)
  zesim_gtest(runtime_test SOURCES runtime_test.cpp LIBRARIES nlohmann_json::nlohmann_json)
  target_compile_definitions(runtime_test PRIVATE ZESIM_TEST_PATH="$<TARGET_FILE_DIR:zesim>"
    ZESIM_ONEAPI_DIR="${ZESIM_ONEAPI_DIR}" FAULTY_ADAPTER="$<TARGET_FILE:faulty_adapter>"
    SCENARIOS="${PROJECT_SOURCE_DIR}/topologies/scenarios" OWN_ADAPTER="$<TARGET_FILE:ur_adapter_zesim>")
  add_dependencies(runtime_test faulty_adapter zesim_products)

  foreach(adapter v1 v2)
    add_test(NAME runtime.search_${adapter} COMMAND zesim fuzz --runtime ${ZESIM_ONEAPI_DIR} --runtime-adapter ${adapter}
             --waive known --cases 1000 --seed 2 --jobs 1 --out ${CMAKE_CURRENT_BINARY_DIR}/found)
    add_test(NAME runtime.faults_${adapter}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/intel_faults.sh $<TARGET_FILE:zesim> ${ZESIM_ONEAPI_DIR} 2025.3 ${adapter})
    set_tests_properties(runtime.search_${adapter} runtime.faults_${adapter} PROPERTIES LABELS runtime TIMEOUT 600)
  endforeach()
else()
  add_test(NAME runtime.needs_unified_runtime COMMAND ${CMAKE_COMMAND} -E echo "skipped: oneAPI is not installed")
  set_tests_properties(runtime.needs_unified_runtime PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endif()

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
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin
                        BUILD_RPATH ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}) # where libze_sim_kernel.so is
  add_dependencies(${name} zesim)
endfunction()

if(TARGET zesim_adapter_ur)
  # What a build without Unified Runtime would run.
  zesim_command_variant(zesim_without_ur ${PROJECT_SOURCE_DIR}/proof/clients/own/core_client.cpp)
  add_test(NAME fuzz.core COMMAND zesim_without_ur fuzz --cases 2000 --seed 3 --jobs 1 --out ${CMAKE_CURRENT_BINARY_DIR}/found)
  set_tests_properties(fuzz.core PROPERTIES LABELS fuzz TIMEOUT 600 PASS_REGULAR_EXPRESSION "adapter's core.*, 0 failed\n$")
endif()

include(${PROJECT_SOURCE_DIR}/tests/soak/mutants.cmake)

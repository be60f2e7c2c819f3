add_library(simulator_fixture STATIC gpu.cpp views.cpp)
target_compile_options(simulator_fixture PRIVATE -O0)
target_link_libraries(simulator_fixture PUBLIC zesim_api GTest::gtest)

zesim_gtest(simulator_test
  SOURCES alias_test.cpp command_test.cpp deadlock_test.cpp device_test.cpp function_names_test.cpp ledger_test.cpp
          memory_test.cpp ordering_test.cpp race_test.cpp reset_race_test.cpp ring_test.cpp sharing_test.cpp
          structure_test.cpp time_out_test.cpp vector_clock_test.cpp
  LIBRARIES simulator_fixture LABELS sanitize)
zesim_newer_tests(simulator_test graph_test.cpp newer_test.cpp)
zesim_gtest(simulator_memory_test SOURCES ipc_test.cpp operand_test.cpp LIBRARIES simulator_fixture LABELS sanitize)
zesim_newer_tests(simulator_memory_test newer_memory_test.cpp)
zesim_gtest(ranks_test SOURCES ranks_test.cpp LIBRARIES simulator_fixture LABELS sanitize)
zesim_gtest(shared_ledger_test SOURCES shared_ledger_test.cpp LIBRARIES zesim_node LABELS sanitize)
zesim_gtest(inventory_test SOURCES compatibility_test.cpp fabric_test.cpp generation_test.cpp sysman_health_test.cpp
  sysman_test.cpp LIBRARIES simulator_fixture LABELS sanitize)
zesim_gtest(entry_points_test SOURCES entry_points_test.cpp LIBRARIES zesim_api ze_sim)
target_compile_definitions(entry_points_test PRIVATE ZESIM_CONFORMANCE_PAGE="${PROJECT_SOURCE_DIR}/docs/conformance.md")
zesim_gtest(simulator_thread_test SOURCES export_test.cpp thread_test.cpp
  LIBRARIES simulator_fixture LABELS sanitize threads)
zesim_newer_tests(simulator_thread_test host_function_test.cpp)
if(ZESIM_KERNELS)
  zesim_gtest(simulator_limits_test SOURCES guest_threads_test.cpp scale_test.cpp LIBRARIES kernel_fixture LABELS sanitize)
  zesim_gtest(simulator_module_test SOURCES module_test.cpp use_test.cpp LIBRARIES kernel_fixture LABELS sanitize)
  zesim_newer_tests(simulator_module_test mutable_list_test.cpp)
endif()

foreach(guest guest guest_address guest_thread)
  add_executable(${guest} guest.cpp)
  target_compile_options(${guest} PRIVATE -O0 -g)
  target_link_libraries(${guest} PRIVATE zesim_headers zesim_level_zero_headers ${ZESIM_SYSTEM_LOADER})
  set_target_properties(${guest} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  if(guest MATCHES "_(.*)")
    target_compile_options(${guest} PRIVATE -fsanitize=${CMAKE_MATCH_1})
    target_link_options(${guest} PRIVATE -fsanitize=${CMAKE_MATCH_1})
    set_target_properties(${guest} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
endforeach()

zesim_gtest(process_test SOURCES process_test.cpp)
target_compile_definitions(process_test PRIVATE
  ZESIM_TEST_PATH="$<TARGET_FILE_DIR:zesim>:$<TARGET_FILE_DIR:guest>"
  ZESIM_LIBRARY="$<TARGET_FILE:ze_sim>"
  ZESIM_ONEAPI_DIR="${ZESIM_ONEAPI_DIR}")
add_dependencies(process_test zesim ze_sim guest guest_address guest_thread peer_swap peer_fixed)

add_executable(tenants tenants.cpp)
target_compile_options(tenants PRIVATE -O0 -g)
target_link_libraries(tenants PRIVATE zesim_level_zero_headers ${ZESIM_SYSTEM_LOADER})
set_target_properties(tenants PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
zesim_gtest(one_machine_test SOURCES one_machine_test.cpp)
target_compile_definitions(one_machine_test PRIVATE ZESIM_TEST_PATH="$<TARGET_FILE_DIR:zesim>:$<TARGET_FILE_DIR:tenants>")
add_dependencies(one_machine_test zesim ze_sim tenants)

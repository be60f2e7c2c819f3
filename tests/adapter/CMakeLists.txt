add_library(adapter_rig STATIC rig.cpp)
target_compile_options(adapter_rig PRIVATE -O0)
target_link_libraries(adapter_rig PUBLIC zesim_adapter_core zesim_api GTest::gtest)

zesim_gtest(adapter_test SOURCES interaction_test.cpp command_test.cpp resource_test.cpp LIBRARIES adapter_rig
            LABELS sanitize)
zesim_gtest(adapter_thread_test SOURCES order_test.cpp thread_test.cpp LIBRARIES adapter_rig LABELS sanitize threads)

if(NOT TARGET zesim_adapter_ur)
  add_test(NAME adapter.needs_unified_runtime COMMAND ${CMAKE_COMMAND} -E echo "skipped: oneAPI is not installed")
  set_tests_properties(adapter.needs_unified_runtime PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  return()
endif()

zesim_gtest(adapter_ur_test SOURCES ur_test.cpp LIBRARIES zesim_adapter_ur adapter_rig LABELS sanitize)
target_compile_definitions(adapter_ur_test PRIVATE ZESIM_KERNELS=$<BOOL:${ZESIM_KERNELS}>)
if(ZESIM_KERNELS)
  add_dependencies(adapter_ur_test ze_sim_kernel)
endif()

foreach(module probe_adapter later_loader)
  add_library(${module} MODULE ${module}.cpp)
  target_link_libraries(${module} PRIVATE zesim_ur_headers)
  set_target_properties(${module} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
zesim_gtest(adapter_loader_test SOURCES loader_test.cpp LIBRARIES zesim_ur_headers ${CMAKE_DL_LIBS})
target_compile_definitions(
  adapter_loader_test
  PRIVATE UR_LOADER="${ZESIM_ONEAPI_DIR}/lib/libur_loader.so.0" PROBE_ADAPTER="$<TARGET_FILE:probe_adapter>"
          LATER_LOADER="$<TARGET_FILE:later_loader>" ADAPTER="$<TARGET_FILE:ur_adapter_zesim>"
          SIMULATOR="$<TARGET_FILE:ze_sim>")
add_dependencies(adapter_loader_test probe_adapter later_loader ur_adapter_zesim ze_sim)

file(CONFIGURE OUTPUT other_release/include/ur_api.h CONTENT "// of another release\n")
add_test(NAME adapter.refuses_other_headers
         COMMAND ${CMAKE_COMMAND} -DZESIM_ONEAPI_DIR=${CMAKE_CURRENT_BINARY_DIR}/other_release -P
                 ${PROJECT_SOURCE_DIR}/adapter/ur/RequirePinnedHeaders.cmake)
set_tests_properties(adapter.refuses_other_headers PROPERTIES PASS_REGULAR_EXPRESSION
                                                              "CMake Error.*needs the ur_api.h of DPC\\+\\+ 2025.3.2")

if(NOT ZESIM_KERNELS)
  add_test(NAME kernel.needs_llvm COMMAND ${CMAKE_COMMAND} -E echo "skipped: ZESIM_KERNELS is off")
  set_tests_properties(kernel.needs_llvm PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  return()
endif()

# Tests written in SPIR-V assembly always run. Those in OpenCL C need a translator from LLVM 19 or later to SPIR-V.
find_library(ZESIM_SPIRV_TOOLS_LIBRARY SPIRV-Tools REQUIRED)
find_program(ZESIM_CLANG clang-19)
find_program(ZESIM_LLVM_SPIRV NAMES llvm-spirv-19 ${ZESIM_ONEAPI_DIR}/bin/compiler/llvm-spirv)

set(modules)
if(ZESIM_CLANG AND ZESIM_LLVM_SPIRV)
  set(options_optimised -O2 -gline-tables-only)
  set(options_debug -O0 -g)
  file(GLOB sources CONFIGURE_DEPENDS opencl/*.cl)
  foreach(source ${sources})
    cmake_path(GET source STEM name)
    foreach(build optimised debug)
      set(module ${CMAKE_CURRENT_BINARY_DIR}/${name}.${build}.spv)
      add_custom_command(OUTPUT ${module} DEPENDS ${source}
        COMMAND ${ZESIM_CLANG} --target=spir64 -cl-std=CL3.0 -Xclang -finclude-default-header -Werror ${options_${build}}
                -c -emit-llvm ${source} -o ${module}.bc
        COMMAND ${ZESIM_LLVM_SPIRV} --spirv-ext=+SPV_INTEL_subgroups,+SPV_EXT_shader_atomic_float_add
                --spirv-allow-unknown-intrinsics=llvm. ${module}.bc -o ${module})
      list(APPEND modules ${module})
    endforeach()
  endforeach()

  include(HelperKernels.cmake)
  set(helpers ${CMAKE_CURRENT_BINARY_DIR}/helpers.llvm)
  zesim_write_helper_kernels(${helpers}.ll)
  add_custom_command(OUTPUT ${helpers}.spv DEPENDS ${helpers}.ll
    COMMAND ${ZESIM_CLANG} --target=spir64 -Xclang -disable-llvm-passes -c -emit-llvm ${helpers}.ll -o ${helpers}.bc
    COMMAND ${ZESIM_LLVM_SPIRV} --spirv-allow-unknown-intrinsics=llvm. ${helpers}.bc -o ${helpers}.spv)
  list(APPEND modules ${helpers}.spv)
endif()
add_custom_target(kernel_test_modules DEPENDS ${modules})

add_library(kernel_fixture STATIC assembly.cpp kernel_gpu.cpp)
target_compile_options(kernel_fixture PRIVATE -O0)
target_compile_definitions(kernel_fixture PRIVATE OPENCL_MODULES="$<$<BOOL:${modules}>:${CMAKE_CURRENT_BINARY_DIR}>")
target_link_libraries(kernel_fixture PUBLIC simulator_fixture PRIVATE ${ZESIM_SPIRV_TOOLS_LIBRARY})
add_dependencies(kernel_fixture ze_sim_kernel kernel_test_modules)

zesim_gtest(kernel_test SOURCES access_test.cpp bad_module_test.cpp guest_test.cpp language_test.cpp limits_test.cpp
            module_test.cpp pattern_test.cpp prebuilt_test.cpp spin_test.cpp suppression_test.cpp
            LIBRARIES kernel_fixture LABELS sanitize threads)
zesim_gtest(kernel_results_test SOURCES control_flow_test.cpp faults_test.cpp helper_test.cpp numbers_test.cpp
            LIBRARIES kernel_fixture LABELS sanitize threads)

zesim_gtest(kernel_features_test SOURCES function_pointer_test.cpp image_test.cpp inline_access_test.cpp source_test.cpp
            sub_group_test.cpp vector_engine_test.cpp LIBRARIES kernel_fixture LABELS sanitize)

# Links only with the asan preset.
add_executable(spirv_fuzzer EXCLUDE_FROM_ALL spirv_fuzzer.cpp)
target_link_libraries(spirv_fuzzer PRIVATE zesim_kernel_objects)
target_link_options(spirv_fuzzer PRIVATE -fsanitize=fuzzer)

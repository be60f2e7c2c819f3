# `./dev bench` builds the target `benchmarks` and runs every zesim_bench_* that it gives.

find_package(benchmark REQUIRED)
add_custom_target(benchmarks)

add_library(bench_support STATIC EXCLUDE_FROM_ALL compare.cpp growth.cpp session.cpp)
target_compile_definitions(bench_support PUBLIC ZESIM_LIBRARY="$<TARGET_FILE:ze_sim>")
target_link_libraries(bench_support PUBLIC zesim_support benchmark::benchmark ${CMAKE_DL_LIBS})
add_dependencies(bench_support ze_sim)

# zesim_benchmark(NAME [LIBRARY...]): NAME.cpp as a program.
function(zesim_benchmark name)
  add_executable(zesim_bench_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(zesim_bench_${name} PRIVATE bench_support ${ARGN})
  set_target_properties(zesim_bench_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench/bin)
  add_dependencies(benchmarks zesim_bench_${name})
endfunction()

zesim_benchmark(calls)
zesim_benchmark(footprint)
zesim_benchmark(growth_run)
target_compile_definitions(zesim_bench_growth_run PRIVATE ZESIM_COMMAND="$<TARGET_FILE:zesim>")
target_compile_options(zesim_bench_growth_run PRIVATE -g0) # its places differ by address, not by line
add_dependencies(zesim_bench_growth_run zesim)
zesim_benchmark(ranks zesim_report)
zesim_benchmark(properties zesim_proof)
set_target_properties(zesim_bench_properties PROPERTIES BUILD_RPATH ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}) # for kernels
add_dependencies(zesim_bench_properties zesim_products)
if(ZESIM_ONEAPI_DIR)
  target_compile_definitions(zesim_bench_properties PRIVATE ZESIM_ONEAPI_DIR="${ZESIM_ONEAPI_DIR}" ZESIM_COMMAND="$<TARGET_FILE:zesim>")
endif()

if(TARGET kernel_fixture)
  zesim_benchmark(growth_model kernel_fixture zesim_proof)
  set_target_properties(zesim_bench_growth_model PROPERTIES BUILD_RPATH ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  zesim_benchmark(growth_kernels ${ZESIM_SPIRV_TOOLS_LIBRARY})
  target_sources(zesim_bench_growth_kernels PRIVATE ${PROJECT_SOURCE_DIR}/tests/kernel/assembly.cpp)
  add_dependencies(zesim_bench_growth_kernels ze_sim_kernel)
endif()

# The peer comes with DPC++, and so does the translator that makes the SPIR-V.
if(TARGET kernel_fixture AND ZESIM_CLANG AND EXISTS ${ZESIM_ONEAPI_DIR}/lib/libOpenCL.so)
  set(spirv ${CMAKE_CURRENT_BINARY_DIR}/kernels.spv)
  add_custom_command(OUTPUT ${spirv} DEPENDS kernels.cl
    COMMAND ${ZESIM_CLANG} --target=spir64 -O2 -c -emit-llvm ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cl -o ${spirv}.bc
    COMMAND ${ZESIM_LLVM_SPIRV} ${spirv}.bc -o ${spirv})
  add_library(bench_kernel_work STATIC EXCLUDE_FROM_ALL kernel_work.cpp ${spirv})
  target_link_libraries(bench_kernel_work PUBLIC bench_support ${ZESIM_ONEAPI_DIR}/lib/libOpenCL.so)
  target_compile_options(bench_kernel_work PRIVATE -idirafter ${ZESIM_ONEAPI_DIR}/include)
  target_compile_definitions(bench_kernel_work PRIVATE KERNELS_SPIRV="${spirv}"
                             KERNELS_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/kernels.cl")
  add_dependencies(bench_kernel_work ze_sim_kernel)

  zesim_benchmark(kernels bench_kernel_work)
  target_compile_definitions(zesim_bench_kernels PRIVATE OPENCL_VENDORS="${ZESIM_ONEAPI_DIR}/etc/OpenCL/vendors")
  find_library(ZESIM_OCLGRIND oclgrind-rt-icd PATH_SUFFIXES oclgrind)
  zesim_benchmark(strict bench_kernel_work)
  target_compile_definitions(zesim_bench_strict PRIVATE OCLGRIND_LIBRARY="${ZESIM_OCLGRIND}")
endif()

if(TARGET ur_adapter_zesim AND TARGET ze_sim_kernel)
  zesim_benchmark(adapter zesim_headers zesim_ur_headers ${ZESIM_ONEAPI_DIR}/lib/libur_loader.so.0)
  target_compile_definitions(zesim_bench_adapter PRIVATE OUR_ADAPTER="$<TARGET_FILE:ur_adapter_zesim>"
                                                         ONEAPI_LIBRARIES="${ZESIM_ONEAPI_DIR}/lib")
  add_dependencies(zesim_bench_adapter ur_adapter_zesim ze_sim_kernel)
endif()

if(EXISTS ${ZESIM_ONEAPI_DIR}/bin/sycl-ls)
  zesim_benchmark(sycl_ls)
  target_compile_definitions(zesim_bench_sycl_ls PRIVATE ZESIM_ONEAPI_DIR="${ZESIM_ONEAPI_DIR}" ZESIM_COMMAND="$<TARGET_FILE:zesim>")
  add_dependencies(zesim_bench_sycl_ls zesim)
endif()

if(TARGET ur_adapter_zesim AND EXISTS ${ZESIM_ONEAPI_DIR}/bin/icpx)
  file(GLOB workloads CONFIGURE_DEPENDS workloads/*.cpp)
  set(program ${CMAKE_CURRENT_BINARY_DIR}/sycl_workloads)
  add_custom_command(OUTPUT ${program} DEPENDS ${workloads} workloads/workload.h
    COMMAND ${ZESIM_ONEAPI_DIR}/bin/icpx -fsycl -std=c++20 -Wall -Wextra -Wno-unused-const-variable -O2
            -fp-model=precise -I${PROJECT_SOURCE_DIR}
            -fsycl-device-code-split=per_kernel ${workloads} -Wl,--disable-new-dtags,-rpath,${ZESIM_ONEAPI_DIR}/lib
            -o ${program})
  add_custom_target(bench_workloads DEPENDS ${program})
  add_dependencies(benchmarks bench_workloads)
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/bench/bin/zesim_bench_workloads
    CONTENT "#!/bin/sh\nexec '${CMAKE_CURRENT_SOURCE_DIR}/workloads.sh' '$<TARGET_FILE:zesim>' '${program}' '${ZESIM_ONEAPI_DIR}'\n"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endif()

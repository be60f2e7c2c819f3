# `./dev bench` builds the target `benchmarks` and runs every zesim_bench_* that it gives.

find_package(benchmark REQUIRED)
add_custom_target(benchmarks)

add_library(bench_support STATIC EXCLUDE_FROM_ALL compare.cpp session.cpp)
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
zesim_benchmark(properties zesim_proof)

set(intel_mpi ${ZESIM_DEPS_DIR}/mpi/intel)
set(mpich ${ZESIM_DEPS_DIR}/mpi/mpich) # for its mpi.h, which fits Intel's library
if(NOT EXISTS ${intel_mpi}/bin/mpiexec OR EXISTS ${intel_mpi}.incomplete OR NOT EXISTS ${mpich}/include/mpi.h
   OR EXISTS ${mpich}.incomplete OR NOT ZESIM_ONEAPI_DIR)
  add_test(NAME mpi.needs_intel_mpi COMMAND ${CMAKE_COMMAND} -E echo "skipped: Intel MPI or DPC++ is not installed")
  set_tests_properties(mpi.needs_intel_mpi PROPERTIES SKIP_REGULAR_EXPRESSION skipped LABELS mpi)
  return()
endif()

add_executable(mpi_job job.cpp gpu_level_zero.cpp)
target_compile_options(mpi_job PRIVATE -O0 -g)
target_compile_definitions(mpi_job PRIVATE MPICH_SKIP_MPICXX)
target_include_directories(mpi_job SYSTEM PRIVATE ${mpich}/include)
target_link_libraries(mpi_job PRIVATE zesim_level_zero_headers ${ZESIM_SYSTEM_LOADER} ${intel_mpi}/lib/libmpi.so.12)
set_target_properties(mpi_job PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# The same on SYCL, which only the soak builds.
set(sycl_sources ${CMAKE_CURRENT_SOURCE_DIR}/job.cpp ${CMAKE_CURRENT_SOURCE_DIR}/gpu_sycl.cpp)
add_custom_command(OUTPUT mpi_sycl_job DEPENDS ${sycl_sources} gpu.h
  COMMAND ${ZESIM_ONEAPI_DIR}/bin/icpx -fsycl -std=c++20 -O2 -Xarch_host -O0 -g -DMPICH_SKIP_MPICXX -I${PROJECT_SOURCE_DIR}
          -isystem ${mpich}/include ${sycl_sources} ${intel_mpi}/lib/libmpi.so.12 -Wl,-rpath,${intel_mpi}/lib -o mpi_sycl_job)
add_custom_target(mpi_on_sycl DEPENDS mpi_sycl_job)

file(CONFIGURE OUTPUT environment.sh @ONLY CONTENT [[
export I_MPI_ROOT="@intel_mpi@" I_MPI_OFFLOAD=${I_MPI_OFFLOAD:-1} I_MPI_FABRICS=shm
export I_MPI_OFFLOAD_ALLREDUCE_KERNEL_MDFI_AWARE=0 # see docs/mpi.md
export LD_LIBRARY_PATH="@ZESIM_ONEAPI_DIR@/lib"
export ZESIM_KERNEL_CACHE="@CMAKE_CURRENT_BINARY_DIR@/kernel-cache"
]])

# mpi_test(NAME MACHINE RANKS STATUS PATTERN ARGUMENT...)
function(mpi_test name machine ranks status pattern)
  add_test(NAME mpi.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run_job.sh ${PROJECT_BINARY_DIR} ${machine} ${ranks}
           ${status} ${pattern} $<TARGET_FILE:mpi_job> ${ARGN})
  set_tests_properties(mpi.${name} PROPERTIES LABELS mpi TIMEOUT 300 SKIP_RETURN_CODE 77 PROCESSORS ${ranks})
endfunction()

mpi_test(correct aurora 2 0 "2 ranks, 0 wrong values" exchange allreduce alltoall non-blocking windows)
mpi_test(planted_fault max1100x4 2 66 "error.out-of-bounds.*at passOn.*rank [01], pid" receive-too-much)

# As under MPI, the system's loader is there before SYCL starts.
add_test(NAME mpi.old_loader COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/old_loader.sh $<TARGET_FILE:zesim> ${ZESIM_SYSTEM_LOADER}
         ${ZESIM_ONEAPI_DIR})
set_tests_properties(mpi.old_loader PROPERTIES LABELS mpi TIMEOUT 300 SKIP_RETURN_CODE 77)

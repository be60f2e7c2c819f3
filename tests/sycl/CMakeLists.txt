if(NOT ZESIM_ONEAPI_DIR OR NOT EXISTS ${ZESIM_ONEAPI_DIR}/bin/icpx)
  add_test(NAME sycl.needs_dpcpp COMMAND ${CMAKE_COMMAND} -E echo "skipped: DPC++ is not installed")
  set_tests_properties(sycl.needs_dpcpp PROPERTIES SKIP_REGULAR_EXPRESSION skipped LABELS sycl)
  return()
endif()

include(Programs.cmake)

set(corpus_sources basics linear_algebra stencils sorting inference groups numerics runtime)
list(TRANSFORM corpus_sources REPLACE ".+" "corpus/\\0.cpp")
set_property(SOURCE corpus/numerics.cpp PROPERTY SYCL_OPTIONS -fp-model=precise)

# Host code takes far longer to optimise than to run.
set(optimised -O2 -Xarch_host -O0)
sycl_program(tour SOURCES tour.cpp OPTIONS ${optimised})
sycl_program(corpus SOURCES ${corpus_sources} OPTIONS ${optimised})
sycl_program(corpus_debug SOURCES corpus/basics.cpp corpus/sorting.cpp OPTIONS -O0 -g)
sycl_program(edge_cases SOURCES edge_cases.cpp OPTIONS ${optimised} -g)
sycl_program(extensions SOURCES extensions.cpp OPTIONS ${optimised})
set(accelerator_sources explicit_simd images matrices virtual_calls)
list(TRANSFORM accelerator_sources REPLACE ".+" "accelerators/\\0.cpp")
sycl_program(accelerators SOURCES ${accelerator_sources} OPTIONS ${optimised})
sycl_program(device_globals SOURCES device_globals.cpp OPTIONS ${optimised})

# Intel's OpenCL CPU runtime is the reference: it shows that what the programs expect is right.
foreach(program corpus corpus_debug device_globals)
  add_test(NAME sycl.reference.${program} COMMAND ${CMAKE_CURRENT_BINARY_DIR}/${program})
  set_tests_properties(sycl.reference.${program} PROPERTIES LABELS sycl TIMEOUT 600
    ENVIRONMENT "ONEAPI_DEVICE_SELECTOR=opencl:cpu;OCL_ICD_VENDORS=${ZESIM_ONEAPI_DIR}/etc/OpenCL/vendors")
endforeach()

include(Runs.cmake)
include(Idioms.cmake)

# Runs of the SYCL programs on simulated machines.

set(kernel_cache ZESIM_KERNEL_CACHE=${CMAKE_CURRENT_BINARY_DIR}/kernel-cache)

# sycl_run(NAME ADAPTER MACHINE [OPTIONS ...] [ENVIRONMENT ...] [STATUS n] [PRINTS pattern] COMMAND program arguments...)
#
# ADAPTER is v1 or v2 (Intel's), zesim, or restricted (zesim's in restricted residency mode). By default the run must
# exit with 0, and a warning, such as a leak, fails it too.
function(sycl_run name adapter machine)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "STATUS;PRINTS" "OPTIONS;ENVIRONMENT;COMMAND")
  if(adapter MATCHES "^v")
    string(COMPARE EQUAL ${adapter} v2 use_v2)
    list(APPEND arg_ENVIRONMENT SYCL_UR_USE_LEVEL_ZERO_V2=${use_v2})
  else()
    string(COMPARE EQUAL ${adapter} restricted restrict)
    list(APPEND arg_ENVIRONMENT SYCL_UR_L0_RESTRICT_USM_RESIDENCY_TO_P2P=${restrict})
    list(APPEND arg_OPTIONS --adapter)
  endif()
  if(NOT DEFINED arg_STATUS)
    set(arg_STATUS 0)
  endif()
  if(NOT DEFINED arg_PRINTS)
    set(arg_PRINTS "[^0-9]0 failed checks")
  endif()
  set(test sycl.${name}.${adapter}.${machine})
  add_test(NAME ${test} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/expect.sh ${arg_STATUS} ${arg_PRINTS}
           $<TARGET_FILE:zesim> run -t ${machine} --timeout 500 --fail-on warning ${arg_OPTIONS} -- ${arg_COMMAND})
  set_tests_properties(${test} PROPERTIES LABELS sycl TIMEOUT 600
                       ENVIRONMENT "${arg_ENVIRONMENT};${kernel_cache}")
endfunction()

set(programs ${CMAKE_CURRENT_BINARY_DIR})
set(sycl_ls ${ZESIM_ONEAPI_DIR}/bin/sycl-ls --verbose)
set(lists_a_gpu "level_zero:gpu")
set(ready_machines single laptop igpu-dgpu igpu-dgpu-split dual-dgpu dual-dgpu-no-p2p one-way-ring b60x8 max1100x4 aurora)
# All of the tour but `shared`, in which Intel's v2 adapter has a race of its own.
set(tour_without_shared ${programs}/tour peer alloc inorder outoforder buffer kernel usmfill)

# Intel's adapters run with right data and no false alarm.
foreach(machine dual-dgpu aurora)
  sycl_run(ls v1 ${machine} PRINTS ${lists_a_gpu} COMMAND ${sycl_ls})
  sycl_run(ls v2 ${machine} PRINTS ${lists_a_gpu} COMMAND ${sycl_ls})
  sycl_run(tour v1 ${machine} COMMAND ${programs}/tour)
  sycl_run(tour v2 ${machine} COMMAND ${tour_without_shared})
endforeach()

# Their real faults are found: see docs/intel-adapters.md.
sycl_run(buffer_move v2 igpu-dgpu STATUS 66 PRINTS "error.peer-unreachable.: igpu.*urEnqueueMemBufferCopy"
         COMMAND ${programs}/tour buffer)
sycl_run(queue_barrier v1 single COMMAND ${programs}/edge_cases queue-barrier)
sycl_run(queue_barrier v2 single STATUS 66 PRINTS "error.race." COMMAND ${programs}/edge_cases queue-barrier)
sycl_run(queue_barrier zesim single COMMAND ${programs}/edge_cases queue-barrier)
sycl_run(tour_shared v2 dual-dgpu STATUS 66 PRINTS "error.race..*[^0-9]0 failed checks" COMMAND ${programs}/tour shared)
foreach(adapter v1 v2)
  sycl_run(copy_without_link ${adapter} dual-dgpu-no-p2p STATUS 66 PRINTS "error.peer-unreachable..*urEnqueueUSMMemcpy"
           COMMAND ${programs}/tour inorder)
endforeach()

# Given no machine, fuzzing finds the buffer move and the smallest machine that shows it.
add_test(NAME sycl.fuzz_finds_buffer_move.v2
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/expect.sh 66 "2 devices and 1 one-way link.*urEnqueueMemBufferCopy"
          $<TARGET_FILE:zesim> fuzz --cases 10 --seed 1 --out ${programs}/fuzz -- ${programs}/tour)
set_tests_properties(sycl.fuzz_finds_buffer_move.v2 PROPERTIES LABELS sycl TIMEOUT 600
                     ENVIRONMENT "SYCL_UR_USE_LEVEL_ZERO_V2=1;${kernel_cache}")

# zesim's adapter is clean on every machine, in both residency modes and both of the UR loader's modes.
foreach(machine ${ready_machines})
  foreach(adapter zesim restricted)
    sycl_run(ls ${adapter} ${machine} PRINTS ${lists_a_gpu} COMMAND ${sycl_ls})
    sycl_run(tour ${adapter} ${machine} COMMAND ${programs}/tour)
  endforeach()
endforeach()
set(intercept ENVIRONMENT UR_ENABLE_LOADER_INTERCEPT=1)
sycl_run(ls_intercepted zesim aurora ${intercept} PRINTS ${lists_a_gpu} COMMAND ${sycl_ls})
sycl_run(tour_intercepted zesim igpu-dgpu ${intercept} COMMAND ${programs}/tour)
sycl_run(corpus_intercepted zesim dual-dgpu-no-p2p ${intercept} COMMAND ${programs}/corpus)

# What the adapter claims gives the same results as on Intel's v2.
foreach(adapter v2 zesim restricted)
  sycl_run(extensions ${adapter} b60x8 COMMAND ${programs}/extensions)
  sycl_run(composite ${adapter} aurora ENVIRONMENT ZE_FLAT_DEVICE_HIERARCHY=COMBINED PRINTS "device.\n  ok"
           COMMAND ${programs}/extensions composite-device)
  sycl_run(large_allocation ${adapter} single ENVIRONMENT UR_L0_ENABLE_RELAXED_ALLOCATION_LIMITS=1
           PRINTS "allocation.\n  ok" COMMAND ${programs}/extensions large-allocation)
endforeach()
sycl_run(extensions zesim dual-dgpu-no-p2p OPTIONS --strict ${intercept} COMMAND ${programs}/extensions)

# Kernels. The Arc cards of dual-dgpu have sub-groups of 8, and the Max cards have fp64.
foreach(adapter v1 v2 zesim)
  sycl_run(corpus ${adapter} dual-dgpu COMMAND ${programs}/corpus)
  sycl_run(corpus ${adapter} max1100x4 COMMAND ${programs}/corpus)
  sycl_run(corpus_debug ${adapter} single COMMAND ${programs}/corpus_debug)
  sycl_run(device_globals ${adapter} dual-dgpu COMMAND ${programs}/device_globals)
  sycl_run(global_queue ${adapter} single PRINTS "read 7 after main" COMMAND ${programs}/edge_cases global-queue)
  sycl_run(host_atomic ${adapter} max1100x4 STATUS 66 PRINTS "no atomics on host memory"
           COMMAND ${programs}/edge_cases host-atomic)
  sycl_run(host_reduction ${adapter} max1100x4 COMMAND ${programs}/edge_cases host-reduction)
  sycl_run(leaked_queues ${adapter} single STATUS 66 PRINTS "0 errors, 1 warning: leak"
           COMMAND ${programs}/edge_cases leaked-queues)
  sycl_run(peer_pointer ${adapter} dual-dgpu COMMAND ${programs}/edge_cases peer-pointer)
  sycl_run(overrun ${adapter} single OPTIONS --no-pooling STATUS 66 PRINTS "error.out-of-bounds..*edge_cases.cpp"
           COMMAND ${programs}/edge_cases overrun)
  sycl_run(failing_assert ${adapter} single STATUS 66 PRINTS "get_global_id.0. != 5"
           COMMAND ${programs}/edge_cases failing-assert)
endforeach()
sycl_run(buffers_over_host_memory zesim igpu-dgpu-split COMMAND ${programs}/edge_cases buffers-over-host-memory)
sycl_run(persistent_cache zesim aurora ENVIRONMENT ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE SYCL_CACHE_PERSISTENT=1
         COMMAND sh -c "SYCL_CACHE_DIR=$(mktemp -dp .) ${programs}/edge_cases tile-in-its-cards-context")
sycl_run(hierarchical_exchange v1 single OPTIONS --strict COMMAND ${programs}/edge_cases hierarchical-exchange)
sycl_run(peer_pointer restricted dual-dgpu STATUS 66 PRINTS "error.not-resident."
         COMMAND ${programs}/edge_cases peer-pointer)
sycl_run(enabled_peer_pointer restricted dual-dgpu COMMAND ${programs}/edge_cases enabled-peer-pointer)

# Matrix engines of both widths, explicit SIMD, images and virtual calls.
set(accelerators ${programs}/accelerators)
sycl_run(accelerators v1 single COMMAND ${accelerators})
sycl_run(accelerators v2 b60x8 OPTIONS --strict ENVIRONMENT ZE_AFFINITY_MASK=0 COMMAND ${accelerators})
sycl_run(accelerators zesim max1100x4 COMMAND ${accelerators})

# A sample of the soak run over adapters, schedules and seeds.
add_test(NAME sycl.no_false_alarms COMMAND ${PROJECT_SOURCE_DIR}/tests/soak/no_false_alarms.sh ${PROJECT_BINARY_DIR} 1)
set_tests_properties(sycl.no_false_alarms PROPERTIES LABELS sycl TIMEOUT 900)

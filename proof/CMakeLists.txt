# Holds adapters to an oracle: on generated machines, in scenario files, and on the installed driver.
# A folder includes only those above it here.

find_package(rapidcheck REQUIRED)

add_library(zesim_proof_steps STATIC
  steps/name_reader.cpp steps/scenario_reader.cpp steps/scenario_writer.cpp steps/scope.cpp steps/steps.cpp)
target_link_libraries(zesim_proof_steps PUBLIC zesim_topology)

# It links neither an adapter nor the simulator, so it cannot inherit a mistake of theirs.
zesim_embed_yaml(known_waivers.inc ${CMAKE_CURRENT_SOURCE_DIR}/oracle known-waivers)
add_library(zesim_proof_oracle STATIC
  oracle/blame.cpp oracle/coverage.cpp oracle/link_model.cpp oracle/obligations.cpp oracle/oracle.cpp
  oracle/promises.cpp oracle/waivers.cpp oracle/world.cpp)
target_include_directories(zesim_proof_oracle PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(zesim_proof_oracle PUBLIC zesim_proof_steps)

add_library(zesim_proof_generate STATIC
  generate/cases.cpp generate/commands.cpp generate/draft.cpp generate/driver_failures.cpp generate/machines.cpp
  generate/sequences.cpp generate/shrink.cpp)
target_link_libraries(zesim_proof_generate PUBLIC zesim_proof_steps rapidcheck)

add_library(zesim_proof_clients STATIC
  clients/runtime.cpp clients/tap.cpp clients/tracer.cpp clients/ur_client.cpp clients/ur_library.cpp)
target_link_libraries(zesim_proof_clients PUBLIC zesim_proof_steps zesim_adapter_core)
if(TARGET zesim_adapter_ur)
  target_sources(zesim_proof_clients PRIVATE clients/own/ur_client.cpp)
  target_link_libraries(zesim_proof_clients PRIVATE zesim_adapter_ur)
else()
  target_sources(zesim_proof_clients PRIVATE clients/own/core_client.cpp)
endif()

add_library(zesim_proof_run STATIC
  run/allocation.cpp run/buffer.cpp run/census.cpp run/commands.cpp run/context.cpp run/counterexamples.cpp
  run/expectations.cpp run/fuzz.cpp run/inspection.cpp run/logbook.cpp run/processes.cpp run/program.cpp run/rig.cpp
  run/runner.cpp run/session.cpp run/workload.cpp)
target_link_libraries(zesim_proof_run PUBLIC zesim_proof_oracle zesim_proof_generate zesim_proof_clients zesim_api)

add_library(zesim_proof STATIC hardware/capture.cpp hardware/capture_device.cpp hardware/smoke.cpp)
target_link_libraries(zesim_proof PUBLIC zesim_proof_run)

# These run once for a file, a fault or a machine, and take far longer to optimise than to run.
set_source_files_properties(
  steps/name_reader.cpp steps/scenario_reader.cpp steps/scenario_writer.cpp generate/shrink.cpp run/counterexamples.cpp
  run/inspection.cpp hardware/capture.cpp hardware/capture_device.cpp hardware/smoke.cpp
  PROPERTIES COMPILE_OPTIONS -O0)

# Holds the adapter to a reference model: on generated machines, in scenario files, and on the installed driver.

find_package(rapidcheck REQUIRED)

add_library(zesim_proof_generators STATIC generate/machines.cpp)
target_link_libraries(zesim_proof_generators PUBLIC zesim_topology rapidcheck)

# It links neither the adapter nor the simulator, so it cannot inherit a mistake of theirs.
add_library(zesim_proof_model STATIC oracle/link_model.cpp oracle/oracle.cpp steps/steps.cpp)
target_link_libraries(zesim_proof_model PUBLIC zesim_topology)

add_library(zesim_proof STATIC
  hardware/capture.cpp hardware/capture_device.cpp generate/cases.cpp run/fuzz.cpp run/processes.cpp run/program.cpp run/rig.cpp run/runner.cpp
  steps/scenario_reader.cpp steps/scenario_writer.cpp steps/scope.cpp generate/sequences.cpp hardware/smoke.cpp clients/tap.cpp)
target_link_libraries(zesim_proof PUBLIC zesim_proof_generators zesim_proof_model zesim_adapter_core zesim_api)
# These run once for a file or a machine, and take far longer to optimise than to run.
set_source_files_properties(hardware/capture.cpp hardware/capture_device.cpp steps/scenario_reader.cpp steps/scenario_writer.cpp hardware/smoke.cpp
  PROPERTIES COMPILE_OPTIONS -O0)

if(TARGET zesim_adapter_ur)
  target_sources(zesim_proof PRIVATE clients/ur_client.cpp)
  target_link_libraries(zesim_proof PRIVATE zesim_adapter_ur)
else()
  target_sources(zesim_proof PRIVATE clients/core_client.cpp)
endif()

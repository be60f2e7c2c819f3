# Holds the adapter to a reference model: on generated machines, in scenario files, and on the installed driver.

find_package(rapidcheck REQUIRED)

add_library(zesim_proof_generators STATIC machines.cpp)
target_link_libraries(zesim_proof_generators PUBLIC zesim_topology rapidcheck)

# It links neither the adapter nor the simulator, so it cannot inherit a mistake of theirs.
add_library(zesim_proof_model STATIC link_model.cpp model.cpp steps.cpp)
target_link_libraries(zesim_proof_model PUBLIC zesim_topology)

add_library(zesim_proof STATIC
  capture.cpp capture_device.cpp cases.cpp fuzz.cpp processes.cpp program.cpp rig.cpp runner.cpp
  scenario_reader.cpp scenario_writer.cpp scope.cpp sequences.cpp smoke.cpp tap.cpp)
target_link_libraries(zesim_proof PUBLIC zesim_proof_generators zesim_proof_model zesim_adapter_core zesim_api)
# These run once for a file or a machine, and take far longer to optimise than to run.
set_source_files_properties(capture.cpp capture_device.cpp scenario_reader.cpp scenario_writer.cpp smoke.cpp
  PROPERTIES COMPILE_OPTIONS -O0)

if(TARGET zesim_adapter_ur)
  target_sources(zesim_proof PRIVATE ur_client.cpp)
  target_link_libraries(zesim_proof PRIVATE zesim_adapter_ur)
else()
  target_sources(zesim_proof PRIVATE core_client.cpp)
endif()

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)

add_executable(zesim
  arguments.cpp
  capture.cpp
  command.cpp
  commands.cpp
  crowding.cpp
  doctor.cpp
  env.cpp
  execution.cpp
  formats/connections.cpp
  formats/faults.cpp
  formats/json.cpp
  formats/junit.cpp
  formats/machine_dot.cpp
  formats/machine_json.cpp
  formats/machine_text.cpp
  formats/report.cpp
  formats/sarif.cpp
  formats/trace.cpp
  fuzz.cpp
  fuzz_adapter.cpp
  fuzz_program.cpp
  installation.cpp
  installed_machine.cpp
  launch.cpp
  list.cpp
  main.cpp
  output.cpp
  phrases.cpp
  probes.cpp
  process.cpp
  run.cpp
  runtime_prefix.cpp
  scenario.cpp
  show.cpp
  smoke.cpp
  subjects.cpp
  sweep.cpp
  trial.cpp)
target_link_libraries(zesim PRIVATE zesim_proof zesim_report
  CLI11::CLI11 nlohmann_json::nlohmann_json pugixml::pugixml ${CMAKE_DL_LIBS})
# The simulator that is linked in finds libze_sim_kernel.so this way.
set_target_properties(zesim PROPERTIES BUILD_RPATH $ORIGIN/../lib INSTALL_RPATH $ORIGIN/../lib)
set_source_files_properties(main.cpp formats/sarif.cpp PROPERTIES COMPILE_DEFINITIONS ZESIM_VERSION="${PROJECT_VERSION}")
# The command mostly waits for other programs, and CLI11 takes far longer to optimise than to run.
target_compile_options(zesim PRIVATE -O1)
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)

# The whole simulator, for use inside a process through simulation.h.
add_library(zesim_api STATIC
  append.cpp
  arguments.cpp
  command_list.cpp
  context.cpp
  device.cpp
  driver.cpp
  entry.cpp
  event.cpp
  fabric.cpp
  image.cpp
  instance.cpp
  ipc.cpp
  kernel.cpp
  memory.cpp
  module.cpp
  process.cpp
  queue.cpp
  simulation.cpp
  structures.cpp
  sysman.cpp
  sysman_components.cpp
  sysman_health.cpp
  sysman_pci.cpp
  virtual_memory.cpp)
target_link_libraries(zesim_api PUBLIC zesim_check zesim_topology)
zesim_newer_sources(zesim_api
  counter_event.cpp graph.cpp graph_dot.cpp mutable_list.cpp newer_append.cpp newer_device.cpp newer_memory.cpp)

# The driver that the Level Zero loader loads. It is never unloaded: its threads and exit handlers outlive the loader.
add_library(ze_sim SHARED introspection.cpp tables.cpp)
target_link_libraries(ze_sim PRIVATE zesim_api zesim_headers)
target_link_options(ze_sim PRIVATE LINKER:-z,nodelete LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(ze_sim PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

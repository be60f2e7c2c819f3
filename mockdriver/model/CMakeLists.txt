add_library(zesim_model STATIC
  address_space.cpp
  call.cpp
  command_graph.cpp
  command_list.cpp
  device.cpp
  enumeration.cpp
  event.cpp
  fabric.cpp
  host_threads.cpp
  host_wait.cpp
  ipc.cpp
  links.cpp
  machine.cpp
  memory.cpp
  object.cpp
  operand.cpp
  order.cpp
  queue.cpp
  residency.cpp
  scheduler.cpp
  shared_file.cpp
  sysman.cpp
  transfer.cpp
  virtual_memory.cpp
  workers.cpp)
target_link_libraries(zesim_model PUBLIC zesim_support)

add_library(zesim_model STATIC
  kernels/kernel.cpp
  kernels/kernel_faults.cpp
  kernels/kernel_memory.cpp
  kernels/launch.cpp
  kernels/module.cpp
  machine.cpp
  memory/address_space.cpp
  memory/ipc.cpp
  memory/memory.cpp
  memory/operand.cpp
  memory/residency.cpp
  memory/shared_file.cpp
  memory/virtual_memory.cpp
  objects/device.cpp
  objects/enumeration.cpp
  objects/fabric.cpp
  objects/links.cpp
  objects/object.cpp
  objects/sysman.cpp
  schedule/host_waits.cpp
  schedule/pending_work.cpp
  schedule/scheduler.cpp
  work/command_list.cpp
  work/event.cpp
  work/queue.cpp
  work/transfer.cpp)
target_link_libraries(zesim_model PUBLIC zesim_host ${CMAKE_DL_LIBS})

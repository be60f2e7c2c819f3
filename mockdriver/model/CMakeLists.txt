# A library for each folder, which links only the one before it.

add_library(zesim_model_objects STATIC
  objects/core.cpp objects/device.cpp objects/enumeration.cpp objects/fabric.cpp objects/links.cpp objects/object.cpp
  objects/pin.cpp objects/sysman.cpp)
target_link_libraries(zesim_model_objects PUBLIC zesim_host zesim_node)

add_library(zesim_model_memory STATIC
  memory/access.cpp memory/address_space.cpp memory/allocation.cpp memory/exports.cpp memory/ipc.cpp memory/memory.cpp
  memory/operand.cpp memory/residency.cpp memory/storage.cpp memory/undefined.cpp memory/virtual_memory.cpp)
target_link_libraries(zesim_model_memory PUBLIC zesim_model_objects)

add_library(zesim_model_schedule STATIC
  schedule/executor.cpp schedule/host_waits.cpp schedule/pending_work.cpp schedule/reset_races.cpp
  schedule/scheduler.cpp schedule/search.cpp schedule/shared_waits.cpp schedule/time_out.cpp)
target_link_libraries(zesim_model_schedule PUBLIC zesim_model_memory)

add_library(zesim_model_work STATIC
  work/card_reset.cpp work/command_list.cpp work/cpu_copy.cpp work/driver_owned.cpp work/event.cpp work/ipc_events.cpp
  work/list_events.cpp work/queue.cpp work/release.cpp work/shared_counter.cpp work/submission.cpp work/traffic.cpp
  work/transfer.cpp)
zesim_newer_sources(zesim_model_work work/executable_graph.cpp work/graph.cpp work/host_function.cpp)
target_link_libraries(zesim_model_work PUBLIC zesim_model_schedule)

add_library(zesim_model_kernels STATIC
  kernels/compiler.cpp kernels/image.cpp kernels/image_copies.cpp kernels/kernel.cpp kernels/kernel_memory.cpp
  kernels/launch.cpp kernels/module.cpp)
zesim_newer_sources(zesim_model_kernels kernels/mutable_list.cpp)
target_link_libraries(zesim_model_kernels PUBLIC zesim_model_work)

add_library(zesim_model STATIC machine.cpp)
target_link_libraries(zesim_model PUBLIC zesim_model_kernels)

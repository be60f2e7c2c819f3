# The Unified Runtime adapter. Its core needs only Level Zero; ur/ is built where oneAPI is present.

add_library(
  zesim_adapter_core STATIC
  core/adapter.cpp
  core/buffer.cpp
  core/buffer_storage.cpp
  core/callbacks.cpp
  core/command_buffer.cpp
  core/commands.cpp
  core/context.cpp
  core/device.cpp
  core/error.cpp
  core/event.cpp
  core/event_store.cpp
  core/kernel.cpp
  core/memory.cpp
  core/options.cpp
  core/peer_table.cpp
  core/platform.cpp
  core/pool_cache.cpp
  core/program.cpp
  core/queue.cpp
  core/queue_lists.cpp
  core/queue_set.cpp
  core/residency.cpp
  core/submission.cpp
  core/transfer.cpp
  core/usm.cpp
  core/virtual_memory.cpp)
target_link_libraries(zesim_adapter_core PUBLIC zesim_support)

if(NOT ZESIM_ONEAPI_DIR)
  return()
endif()
include(ur/RequirePinnedHeaders.cmake)

# Only these two headers are offered: the rest of the prefix's include folder would hide the system's.
add_library(zesim_ur_headers INTERFACE)
target_include_directories(zesim_ur_headers SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/include)
foreach(header ur_api.h ur_api_funcs.def)
  file(CREATE_LINK ${ZESIM_ONEAPI_DIR}/include/${header} ${CMAKE_CURRENT_BINARY_DIR}/include/${header} SYMBOLIC)
endforeach()

add_library(
  zesim_adapter_ur STATIC
  ur/adapter.cpp
  ur/answer.cpp
  ur/arguments.cpp
  ur/boundary.cpp
  ur/buffer.cpp
  ur/command_buffer.cpp
  ur/command_buffer_append.cpp
  ur/context.cpp
  ur/device.cpp
  ur/device_info.cpp
  ur/dispatch.cpp
  ur/enqueue_barrier.cpp
  ur/enqueue_buffer.cpp
  ur/enqueue_usm.cpp
  ur/event.cpp
  ur/instance.cpp
  ur/kernel.cpp
  ur/memory_export.cpp
  ur/peer.cpp
  ur/platform.cpp
  ur/pool.cpp
  ur/program.cpp
  ur/queue.cpp
  ur/usm.cpp
  ur/virtual_memory.cpp)
target_link_libraries(zesim_adapter_ur PUBLIC zesim_adapter_core zesim_ur_headers)

# The loader has functions of the same names as the entry points, so only the getters are exported. The library stays
# loaded because its callback thread may outlive the loader's teardown.
add_library(ur_adapter_zesim SHARED ur/library.cpp ur/loader_check.cpp ur/older_functions.cpp ur/releases.cpp)
target_link_libraries(ur_adapter_zesim PRIVATE zesim_adapter_ur)
target_link_options(ur_adapter_zesim PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/ur/exports.map
                    LINKER:-z,nodelete)
set_property(TARGET ur_adapter_zesim APPEND PROPERTY LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/ur/exports.map)

# libze_sim_kernel.so: reads SPIR-V, compiles kernels and runs them. The driver loads it with the first module.

if(NOT ZESIM_KERNELS)
  return()
endif()

find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
find_path(ZESIM_SPIRV_INCLUDE_DIR spirv/unified1/spirv.hpp REQUIRED)
find_library(ZESIM_ELF_LIBRARY elf REQUIRED)

# Writes a table row, {number, "name"}, for each enumerator of a SPIR-V header that matches the pattern.
function(zesim_write_spirv_names header pattern output)
  file(STRINGS ${ZESIM_SPIRV_INCLUDE_DIR}/spirv/unified1/${header} rows REGEX "^ +${pattern} = [0-9]+,$")
  list(TRANSFORM rows REPLACE "^ +([A-Za-z0-9_]+) = ([0-9]+),$" "{\\2, \"\\1\"},")
  list(JOIN rows "\n" rows)
  file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/generated/${output} CONTENT "${rows}\n")
endfunction()
zesim_write_spirv_names(spirv.hpp "Op[A-Z][A-Za-z0-9]*" spirv_opcodes.inc)
zesim_write_spirv_names(OpenCL.std.h "[A-Z][a-z0-9]*" spirv_opencl_instructions.inc)

add_library(zesim_kernel_objects OBJECT
  kernel.cpp module.cpp names.cpp plan.cpp primitive.cpp program.cpp records.cpp
  check/cell_table.cpp check/footprint.cpp check/item_order.cpp check/item_races.cpp
  jit/cache.cpp jit/compiler.cpp jit/loader.cpp native/containers.cpp
  run/accesses.cpp run/atomics.cpp run/bounds.cpp run/collectives.cpp run/constant_pool.cpp run/divergence.cpp
  run/group.cpp run/images.cpp run/launcher.cpp run/math.cpp run/print.cpp run/services.cpp run/texels.cpp
  run/thread_pool.cpp run/watching.cpp
  source/opencl_c.cpp
  spirv/binary.cpp spirv/constants.cpp spirv/types.cpp spirv/unit.cpp
  translate/arithmetic.cpp translate/builder.cpp translate/built_ins.cpp translate/conversions.cpp
  translate/float_functions.cpp translate/function.cpp translate/groups.cpp translate/imports.cpp
  translate/integer_functions.cpp translate/memory.cpp translate/opencl.cpp translate/source_lines.cpp
  translate/calls.cpp translate/esimd.cpp translate/esimd_memory.cpp translate/images.cpp translate/matrices.cpp
  translate/translate.cpp translate/values.cpp
  widen/accesses.cpp widen/bundles.cpp widen/calls.cpp widen/control.cpp widen/divergence.cpp widen/nested_loops.cpp
  widen/pieces.cpp widen/pointers.cpp widen/polling.cpp widen/services.cpp widen/shadow_rules.cpp widen/shadows.cpp
  widen/speculation.cpp widen/suspension.cpp widen/values.cpp widen/vector_math.cpp widen/widen.cpp)
target_include_directories(zesim_kernel_objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_include_directories(zesim_kernel_objects SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS} ${ZESIM_SPIRV_INCLUDE_DIR})
llvm_map_components_to_libnames(llvm_libraries OrcJIT Passes nativecodegen)
target_link_libraries(zesim_kernel_objects PUBLIC zesim_support ${llvm_libraries} ${ZESIM_ELF_LIBRARY} ${CMAKE_DL_LIBS})

# These only drive LLVM, which is where a compilation's time goes. Optimising them would double the time to build.
get_target_property(drivers_of_llvm zesim_kernel_objects SOURCES)
list(FILTER drivers_of_llvm INCLUDE REGEX "^(jit|source|translate|widen)/")
set_source_files_properties(${drivers_of_llvm} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Og>)

# Their short loops over lanes must become vector code.
set_source_files_properties(check/item_races.cpp run/watching.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

if(ZESIM_SANITIZERS MATCHES thread)
  # Threads share its cells with no lock, by design.
  set_property(SOURCE check/item_races.cpp APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=thread)
  set_property(SOURCE check/item_races.cpp PROPERTY SKIP_PRECOMPILE_HEADERS ON)
endif()
if(ZESIM_SANITIZERS MATCHES address)
  target_compile_options(zesim_kernel_objects PRIVATE -fsanitize=fuzzer-no-link) # for tests/soak/spirv_fuzz.sh
  # Under ASan, LLVM's inline allocators poison memory that its own uninstrumented code would never unpoison.
  list(FILTER drivers_of_llvm INCLUDE REGEX "^(jit/loader|source/|widen/)")
  set_property(SOURCE ${drivers_of_llvm} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=address)
  set_property(SOURCE ${drivers_of_llvm} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
endif()
if(ZESIM_SANITIZERS MATCHES undefined AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # This check reads a signature from just before the callee, and generated code starts its mapping.
  set_property(SOURCE run/group.cpp APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=function)
endif()

add_library(ze_sim_kernel MODULE no_destructors.cpp)
target_link_libraries(ze_sim_kernel PRIVATE zesim_kernel_objects)
# LLVM stays hidden from a program that has its own. Threads of the library may outlive the last dlclose.
target_link_options(ze_sim_kernel PRIVATE -B${LLVM_TOOLS_BINARY_DIR} -fuse-ld=lld
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--gc-sections
                    LINKER:--as-needed LINKER:--build-id LINKER:-z,nodelete LINKER:--wrap=__cxa_atexit)

# For each patch in mutants/, a target mutant_NAME: the zesim command with a patched copy of one file of the adapter.

file(GLOB patches CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/mutants/*.patch)
foreach(patch IN LISTS patches)
  cmake_path(GET patch STEM name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${patch})
  file(STRINGS ${patch} source REGEX "^--- a/")
  string(REPLACE "--- a/" "" source "${source}")
  if(source MATCHES "^adapter/ur/" AND NOT TARGET zesim_adapter_ur)
    continue()
  endif()

  set(copy ${CMAKE_CURRENT_BINARY_DIR}/mutant_${name}.cpp)
  add_custom_command(OUTPUT ${copy}
    COMMAND patch --quiet --fuzz=0 --output ${copy} ${PROJECT_SOURCE_DIR}/${source} ${patch}
    DEPENDS ${PROJECT_SOURCE_DIR}/${source} ${patch} VERBATIM)
  zesim_command_variant(mutant_${name} ${copy})
  set_target_properties(mutant_${name} PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF COMPILE_OPTIONS "-O0;-w")
endforeach()

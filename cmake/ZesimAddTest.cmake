# zesim_add_test(NAME name COMMAND program [argument...] TOPOLOGIES topology...
#                [OPTIONS option...] [WORKING_DIRECTORY folder] [PROPERTIES property value...])
#
# Adds the ctest case NAME.MACHINE for each topology, which runs the program under `zesim run` with the OPTIONS.
# The program may be an executable target. A topology is a ready machine, or a file relative to the current source
# folder; MACHINE is then the file's name without its extension.
function(zesim_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;WORKING_DIRECTORY" "COMMAND;TOPOLOGIES;OPTIONS;PROPERTIES")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "zesim_add_test: unexpected arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  foreach(keyword NAME COMMAND TOPOLOGIES)
    if("${arg_${keyword}}" STREQUAL "")
      message(FATAL_ERROR "zesim_add_test: ${keyword} is missing")
    endif()
  endforeach()
  if(NOT DEFINED arg_WORKING_DIRECTORY)
    set(arg_WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  endif()

  # Where zesim is a subproject, it may have been added with EXCLUDE_FROM_ALL.
  if(TARGET zesim_products AND NOT TARGET zesim_products_for_tests)
    add_custom_target(zesim_products_for_tests ALL)
    add_dependencies(zesim_products_for_tests zesim_products)
  endif()

  # Only the first word is replaced: list() would split the arguments that hold semicolons.
  list(GET arg_COMMAND 0 program)
  if(TARGET "${program}")
    string(LENGTH "${program}" length)
    string(SUBSTRING "${arg_COMMAND}" ${length} -1 arguments)
    set(arg_COMMAND "$<TARGET_FILE:${program}>${arguments}")
  endif()

  foreach(topology IN LISTS arg_TOPOLOGIES)
    set(machine "${topology}")
    if(topology MATCHES "[./]")
      get_filename_component(machine "${topology}" NAME_WLE)
      get_filename_component(topology "${topology}" ABSOLUTE)
    endif()
    add_test(NAME "${arg_NAME}.${machine}" WORKING_DIRECTORY "${arg_WORKING_DIRECTORY}"
             COMMAND $<TARGET_FILE:zesim::command> run -t "${topology}" ${arg_OPTIONS} -- ${arg_COMMAND})
    if(DEFINED arg_PROPERTIES)
      set_tests_properties("${arg_NAME}.${machine}" PROPERTIES ${arg_PROPERTIES})
    endif()
    set_property(TEST "${arg_NAME}.${machine}" APPEND PROPERTY ENVIRONMENT_MODIFICATION
                 "ZESIM_INTERNAL_TEST=set:${arg_NAME}.${machine}")
  endforeach()
endfunction()

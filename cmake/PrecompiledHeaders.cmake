# Most of the time of a build that does not optimise goes into reading the same standard headers again and again.

# Precompiles them for each target of several sources in the folder and below it. Further arguments are options
# for the compiler, for those targets.
function(zesim_precompile_headers folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    list(LENGTH sources count)
    if(count GREATER 2 AND NOT type STREQUAL UTILITY)
      target_precompile_headers(${target} PRIVATE <algorithm> <atomic> <chrono> <functional> <map> <memory> <mutex>
                                <optional> <set> <span> <string> <vector> <fmt/core.h>)
      target_compile_options(${target} PRIVATE ${ARGN})
      get_target_property(libraries ${target} LINK_LIBRARIES)
      if(GTest::gmock_main IN_LIST libraries)
        target_precompile_headers(${target} PRIVATE <gtest/gtest.h>)
      endif()
    endif()
  endforeach()
  get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(inner IN LISTS folders)
    zesim_precompile_headers(${inner} ${ARGN})
  endforeach()
endfunction()

# Finds what ./dev installs. Defines zesim_level_zero_headers, and ZESIM_ONEAPI_DIR where oneAPI is present.

if(NOT "$ENV{XDG_CACHE_HOME}" STREQUAL "")
  set(cache_home $ENV{XDG_CACHE_HOME})
else()
  set(cache_home $ENV{HOME}/.cache)
endif()
set(ZESIM_DEPS_DIR ${cache_home}/zesim CACHE PATH "Where ./dev keeps what it downloads")

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
# From fmt 12.2 on, <fmt/core.h> has fmt::format only with this. With older ones, it is much lighter than <fmt/format.h>.
add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)

# What an earlier run found may have been deleted since. OFF stays, as a way to build without oneAPI.
foreach(variable ZESIM_LEVEL_ZERO_INCLUDE_DIR ZESIM_ONEAPI_DIR)
  if(${variable} AND NOT EXISTS "${${variable}}")
    message(WARNING "${variable} was ${${variable}}, which does not exist; looking again")
    unset(${variable} CACHE)
  endif()
endforeach()

# Clears `result` unless the headers in `folder` have version 1.${minor} of the specification.
function(zesim_check_specification result folder)
  file(STRINGS ${folder}/level_zero/ze_api.h version REGEX "ZE_API_VERSION_1_${minor} ")
  if(NOT version)
    set(${result} OFF PARENT_SCOPE)
  endif()
endfunction()

foreach(minor 17 9)
  find_path(ZESIM_LEVEL_ZERO_INCLUDE_DIR level_zero/ze_api.h HINTS ${ZESIM_DEPS_DIR}/level-zero-headers/usr/include
            VALIDATOR zesim_check_specification)
endforeach()
if(NOT ZESIM_LEVEL_ZERO_INCLUDE_DIR)
  message(FATAL_ERROR "zesim needs the Level Zero headers, release 1.16 or later. Install them, set "
                      "ZESIM_LEVEL_ZERO_INCLUDE_DIR, or run zesim's ./dev demo, which fetches them.")
endif()
add_library(zesim_level_zero_headers INTERFACE)
target_include_directories(zesim_level_zero_headers SYSTEM INTERFACE ${ZESIM_LEVEL_ZERO_INCLUDE_DIR})
find_library(ZESIM_SYSTEM_LOADER NAMES libze_loader.so.1 DOC "The system's Level Zero loader")

set(ZESIM_SPECIFICATION_1_17 ON)
block(PROPAGATE ZESIM_SPECIFICATION_1_17)
  set(minor 17)
  zesim_check_specification(ZESIM_SPECIFICATION_1_17 ${ZESIM_LEVEL_ZERO_INCLUDE_DIR})
endblock()
if(NOT ZESIM_SPECIFICATION_1_17)
  message(NOTICE "zesim: the Level Zero headers in ${ZESIM_LEVEL_ZERO_INCLUDE_DIR} are older than release 1.32, so this "
                 "build leaves out graphs, mutable lists and the other newer functions, and their tests")
endif()

# zesim_newer_sources(TARGET FILE...): sources that need the headers of specification 1.17. Code that calls into them
# tests the macro ZESIM_SPECIFICATION_1_17 of ze_present.h.
function(zesim_newer_sources target)
  if(ZESIM_SPECIFICATION_1_17)
    target_sources(${target} PRIVATE ${ARGN})
  else()
    list(JOIN ARGN ", " files)
    message(STATUS "Left out of ${target}, for want of newer Level Zero headers: ${files}")
  endif()
endfunction()

set(oneapi_places ${ZESIM_INSTALLED_ONEAPI}) # from ./dev, which has checked its release
if(NOT EXISTS ${ZESIM_DEPS_DIR}/oneapi.incomplete)
  list(PREPEND oneapi_places ${ZESIM_DEPS_DIR}/oneapi)
endif()
find_path(ZESIM_ONEAPI_DIR include/ur_api.h HINTS ${oneapi_places} NO_DEFAULT_PATH DOC "Prefix of DPC++ 2025.3.2, or OFF")

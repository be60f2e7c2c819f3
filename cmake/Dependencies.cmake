# Finds what ./dev installs. Defines zesim_level_zero_headers, and ZESIM_ONEAPI_DIR where oneAPI is present.

if(NOT "$ENV{XDG_CACHE_HOME}" STREQUAL "")
  set(cache_home $ENV{XDG_CACHE_HOME})
else()
  set(cache_home $ENV{HOME}/.cache)
endif()
set(ZESIM_DEPS_DIR ${cache_home}/zesim CACHE PATH "Where ./dev keeps what it downloads")

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

# What an earlier run found may have been deleted since. OFF stays, as a way to build without oneAPI.
foreach(variable ZESIM_LEVEL_ZERO_INCLUDE_DIR ZESIM_ONEAPI_DIR)
  if(${variable} AND NOT EXISTS "${${variable}}")
    message(WARNING "${variable} was ${${variable}}, which does not exist; looking again")
    unset(${variable} CACHE)
  endif()
endforeach()

function(zesim_require_recent_headers result folder)
  file(STRINGS ${folder}/level_zero/ze_api.h version REGEX "ZE_API_VERSION_1_9 ")
  if(NOT version)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

find_path(ZESIM_LEVEL_ZERO_INCLUDE_DIR level_zero/ze_api.h HINTS ${ZESIM_DEPS_DIR}/level-zero-headers/usr/include
          VALIDATOR zesim_require_recent_headers)
if(NOT ZESIM_LEVEL_ZERO_INCLUDE_DIR)
  message(FATAL_ERROR "zesim needs the Level Zero headers, release 1.16 or later. Install them, set "
                      "ZESIM_LEVEL_ZERO_INCLUDE_DIR, or run zesim's ./dev demo, which fetches them.")
endif()
add_library(zesim_level_zero_headers INTERFACE)
target_include_directories(zesim_level_zero_headers SYSTEM INTERFACE ${ZESIM_LEVEL_ZERO_INCLUDE_DIR})
find_library(ZESIM_SYSTEM_LOADER NAMES libze_loader.so.1 DOC "The system's Level Zero loader")

set(oneapi_places ${ZESIM_INSTALLED_ONEAPI}) # from ./dev, which has checked its release
if(NOT EXISTS ${ZESIM_DEPS_DIR}/oneapi.incomplete)
  list(PREPEND oneapi_places ${ZESIM_DEPS_DIR}/oneapi)
endif()
find_path(ZESIM_ONEAPI_DIR include/ur_api.h HINTS ${oneapi_places} NO_DEFAULT_PATH DOC "Prefix of DPC++ 2025.3.2, or OFF")

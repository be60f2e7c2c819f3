# Finds what ./dev installs. Defines zesim_level_zero_headers, and ZESIM_ONEAPI_DIR where oneAPI is present.

if(DEFINED ENV{XDG_CACHE_HOME})
  set(cache_home $ENV{XDG_CACHE_HOME})
else()
  set(cache_home $ENV{HOME}/.cache)
endif()
set(ZESIM_DEPS_DIR ${cache_home}/zesim CACHE PATH "Where ./dev keeps what it downloads")

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

find_path(ZESIM_LEVEL_ZERO_INCLUDE_DIR level_zero/ze_api.h HINTS ${ZESIM_DEPS_DIR}/level-zero-headers/usr/include REQUIRED)
add_library(zesim_level_zero_headers INTERFACE)
target_include_directories(zesim_level_zero_headers SYSTEM INTERFACE ${ZESIM_LEVEL_ZERO_INCLUDE_DIR})
find_library(ZESIM_SYSTEM_LOADER NAMES libze_loader.so.1 DOC "The system's Level Zero loader")

find_path(ZESIM_ONEAPI_DIR include/ur_api.h HINTS ${ZESIM_DEPS_DIR}/oneapi NO_DEFAULT_PATH
          DOC "Prefix of DPC++ 2025.3.2")

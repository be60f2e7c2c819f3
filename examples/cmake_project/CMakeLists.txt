# A project of its own that tests its Level Zero code on simulated machines:
#
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=where/zesim/is/installed
#   cmake -S . -B build -DZESIM_GIT_URL=url/of/zesim       # or build zesim along with it
#   cmake --build build && ctest --test-dir build

cmake_minimum_required(VERSION 3.25)
project(sharing LANGUAGES CXX)

if(ZESIM_GIT_URL)
  include(FetchContent)
  set(ZESIM_GIT_TAG main CACHE STRING "The branch, tag or commit of zesim to build")
  FetchContent_Declare(zesim GIT_REPOSITORY ${ZESIM_GIT_URL} GIT_TAG ${ZESIM_GIT_TAG})
  FetchContent_MakeAvailable(zesim)
else()
  find_package(zesim 0.1 REQUIRED)
endif()

# The program links the stock loader, as it does for real hardware.
find_path(LEVEL_ZERO_INCLUDE_DIR level_zero/ze_api.h REQUIRED)
find_library(LEVEL_ZERO_LOADER NAMES ze_loader libze_loader.so.1 REQUIRED)
find_package(GTest REQUIRED)

add_executable(sharing_test sharing_test.cpp)
target_compile_features(sharing_test PRIVATE cxx_std_17)
target_include_directories(sharing_test SYSTEM PRIVATE ${LEVEL_ZERO_INCLUDE_DIR})
target_link_libraries(sharing_test PRIVATE ${LEVEL_ZERO_LOADER} zesim::headers GTest::gmock_main)

enable_testing()
zesim_add_test(NAME sharing COMMAND sharing_test
               TOPOLOGIES dual-dgpu igpu-dgpu one-way-ring workstation.yaml
               OPTIONS --fail-on warning --timeout 60)

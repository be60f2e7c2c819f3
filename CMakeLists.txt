cmake_minimum_required(VERSION 3.25)
project(zesim VERSION 0.1.0 DESCRIPTION "A Level Zero GPU machine in software" LANGUAGES C CXX)

option(ZESIM_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(ZESIM_KERNELS "Build the library that runs kernels, which needs LLVM 19" ON)

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(support)
add_subdirectory(mockdriver)
add_subdirectory(adapter)
add_subdirectory(proof)
add_subdirectory(cli)

include(cmake/Products.cmake)

if(PROJECT_IS_TOP_LEVEL OR ZESIM_BUILD_TESTS)
  add_subdirectory(examples)
endif()
if(ZESIM_BUILD_TESTS)
  enable_testing()
  include(cmake/Testing.cmake)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()

# Read by find_package(zesim). Gives zesim::command, zesim::headers and zesim_add_test.

include(${CMAKE_CURRENT_LIST_DIR}/zesimTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/ZesimAddTest.cmake)

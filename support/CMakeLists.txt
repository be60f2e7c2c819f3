# What the simulator and the adapter both need. It knows neither of them.

include(${PROJECT_SOURCE_DIR}/cmake/LevelZeroLists.cmake)
zesim_write_level_zero_lists(${ZESIM_LEVEL_ZERO_INCLUDE_DIR}/level_zero ${PROJECT_BINARY_DIR}/generated)

add_library(zesim_support STATIC environment.cpp quoting.cpp signals.cpp temporary_folder.cpp text.cpp ze_driver.cpp ze_names.cpp)
target_include_directories(zesim_support PUBLIC ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(zesim_support PUBLIC zesim_level_zero_headers fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})

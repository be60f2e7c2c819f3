# What users get: the command, the libraries that it hands to programs, the public headers and zesim_add_test.

add_custom_target(zesim_products)
foreach(product zesim ze_sim ze_sim_kernel ur_adapter_zesim)
  if(TARGET ${product})
    list(APPEND zesim_product_targets ${product})
    add_dependencies(zesim_products ${product})
    # The command finds the libraries in ../lib by their plain names. The generator expressions keep
    # multi-configuration builds from adding a subfolder.
    set_target_properties(${product} PROPERTIES DEBUG_POSTFIX ""
      RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/bin> LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib>)
  endif()
endforeach()

add_library(zesim_headers INTERFACE)
target_include_directories(zesim_headers INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/mockdriver/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(zesim_headers INTERFACE ${CMAKE_DL_LIBS})

add_library(zesim::headers ALIAS zesim_headers)
add_executable(zesim::command ALIAS zesim)
include(${CMAKE_CURRENT_LIST_DIR}/ZesimAddTest.cmake)

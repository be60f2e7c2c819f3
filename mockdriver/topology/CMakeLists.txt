find_package(yaml-cpp REQUIRED)

# Writes {"name", "text"} initialisers for the named files of a folder.
function(zesim_embed_yaml output folder)
  foreach(name IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${name}.yaml)
    file(READ ${folder}/${name}.yaml text)
    string(APPEND entries "{\"${name}\", R\"yaml(${text})yaml\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/${output} CONTENT "@entries@" @ONLY)
endfunction()

zesim_embed_yaml(models.inc ${PROJECT_SOURCE_DIR}/topologies/models
  uhd-770 meteor-lake lunar-lake arc-a770 arc-b580 arc-pro-b60 flex-170 max-1100 max-1550)
zesim_embed_yaml(machines.inc ${PROJECT_SOURCE_DIR}/topologies
  single laptop igpu-dgpu igpu-dgpu-split dual-dgpu dual-dgpu-no-p2p one-way-ring b60x8 max1100x4 aurora)

add_library(zesim_topology STATIC
  catalogue.cpp devices.cpp faults.cpp links.cpp properties.cpp reader.cpp release.cpp units.cpp words.cpp
  writer.cpp yaml.cpp yaml_tree.cpp)
target_include_directories(zesim_topology PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# yaml-cpp 0.8 put its target in a namespace.
target_link_libraries(zesim_topology PUBLIC zesim_support
  PRIVATE $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)

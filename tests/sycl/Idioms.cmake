# The differential test: generated idioms give on the device what they give on the host. Seed 1 is the fixed sample, and
# tests/soak/idioms.sh tries others.

add_executable(generate_idioms idioms/generate.cpp)
target_link_libraries(generate_idioms PRIVATE zesim_support)
set_target_properties(generate_idioms PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_custom_command(OUTPUT compare_idioms.o DEPENDS idioms/compare.cpp idioms/idioms.h ${sycl_headers}
  COMMAND ${icpx} -std=c++20 ${sycl_warnings} ${optimised} -fp-model=precise -I${PROJECT_SOURCE_DIR}
          -c ${CMAKE_CURRENT_SOURCE_DIR}/idioms/compare.cpp -o compare_idioms.o)
foreach(level O0 O2)
  add_custom_command(OUTPUT idioms_${level} DEPENDS idioms/build.sh generate_idioms compare_idioms.o sections.o
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/idioms/build.sh ${ZESIM_ONEAPI_DIR} . 1 -${level} ./idioms_${level})
  sycl_run(idioms_${level} zesim max1100x4 COMMAND ${programs}/idioms_${level})
endforeach()
add_custom_target(sycl_idioms ALL DEPENDS idioms_O0 idioms_O2)
add_dependencies(sycl_idioms sycl_sections)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/oneapi_path ${ZESIM_ONEAPI_DIR}) # for the soak run

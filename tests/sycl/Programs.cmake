# Builds SYCL programs with DPC++, which is not the project's compiler.

set(icpx ${ZESIM_ONEAPI_DIR}/bin/icpx -fsycl)
# The device pass does not see that a table of sections has an effect.
set(sycl_warnings -Wall -Wextra -Wno-unused-const-variable $<$<BOOL:${ZESIM_WERROR}>:-Werror>)
set(sycl_headers ${CMAKE_CURRENT_SOURCE_DIR}/sections.h ${CMAKE_CURRENT_SOURCE_DIR}/usm_array.h)

# Sanitizer flags would not link with DPC++'s objects, so even the plain frame goes through it.
add_custom_command(OUTPUT sections.o DEPENDS sections.cpp sections.h
  COMMAND ${ZESIM_ONEAPI_DIR}/bin/icpx -std=c++20 -O0 -fp-model=precise -I${PROJECT_SOURCE_DIR}
          -c ${CMAKE_CURRENT_SOURCE_DIR}/sections.cpp -o sections.o)
add_custom_target(sycl_sections DEPENDS sections.o)

# sycl_program(NAME SOURCES ... OPTIONS ...): the target sycl_NAME, which builds tests/sycl/NAME.
# A source's SYCL_OPTIONS property adds to the options.
function(sycl_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;OPTIONS")
  set(objects)
  foreach(source ${arg_SOURCES})
    cmake_path(GET source STEM stem)
    get_property(own/options SOURCE ${source} PROPERTY SYCL_OPTIONS)
    add_custom_command(OUTPUT ${name}-${stem}.o DEPENDS ${source} ${sycl_headers}
      COMMAND ${icpx} -std=c++20 ${sycl_warnings} ${arg_OPTIONS} ${own/options}
              -I${PROJECT_SOURCE_DIR} -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${name}-${stem}.o)
    list(APPEND objects ${name}-${stem}.o)
  endforeach()
  add_custom_command(OUTPUT ${name} DEPENDS ${objects} sections.o
    COMMAND ${icpx} ${arg_OPTIONS} -fsycl-device-code-split=per_source ${objects} sections.o
            -Wl,--disable-new-dtags,-rpath,${ZESIM_ONEAPI_DIR}/lib -o ${name})
  add_custom_target(sycl_${name} ALL DEPENDS ${name})
  add_dependencies(sycl_${name} sycl_sections)
endfunction()

# Gives clang-tidy a host-only compile command for lint.cpp.
add_library(sycl_lint OBJECT EXCLUDE_FROM_ALL lint.cpp)
target_include_directories(sycl_lint SYSTEM PRIVATE ${ZESIM_ONEAPI_DIR}/include)
target_compile_definitions(sycl_lint PRIVATE SYCL_DISABLE_FSYCL_SYCLHPP_WARNING)
# Compiler warnings are left to DPC++, which sees the device code too.
target_compile_options(sycl_lint PRIVATE -w -UNDEBUG)

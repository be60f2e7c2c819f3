# Language level, warnings and output folders for every target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

option(ZESIM_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})
# Level Zero and UR descriptors are filled by designated initialisers that name few of their members.
add_compile_options(-Wall -Wextra -Wconversion -Wno-missing-field-initializers $<$<BOOL:${ZESIM_WERROR}>:-Werror>)
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wthread-safety>) # see mockdriver/base/lock.h
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 reports overlapping copies inside std::string concatenation that cannot happen.
  add_compile_options(-Wno-restrict)
endif()

set(ZESIM_SANITIZERS "" CACHE STRING "What to give clang's -fsanitize, such as address,undefined")
if(ZESIM_SANITIZERS)
  add_compile_options(-fsanitize=${ZESIM_SANITIZERS} -fno-sanitize-recover=all -gline-tables-only)
  add_link_options(-fsanitize=${ZESIM_SANITIZERS} -fuse-ld=lld)
endif()

# Project headers are named from the root: "mockdriver/model/machine.h".
include_directories(${PROJECT_SOURCE_DIR})

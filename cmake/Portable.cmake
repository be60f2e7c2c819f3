# Binaries that need only the C library and libgcc_s. ./dev package --portable supplies the compiler, with an old
# glibc, and sets ZESIM_PORTABLE_PREFIXES to where the archives are. Each library's exports.map keeps what is linked
# in from meeting the program's own copies.

add_link_options(-static-libstdc++ LINKER:--exclude-libs,ALL LINKER:--as-needed)

# The compiler's own headers of Linux are too old for userfaultfd, which zesim tries at run time.
find_path(linux_headers asm/unistd.h PATHS ${ZESIM_PORTABLE_PREFIXES} PATH_SUFFIXES include/x86_64-linux-gnu
          NO_DEFAULT_PATH NO_CACHE REQUIRED)
include_directories(SYSTEM ${linux_headers} ${linux_headers}/..)

# zesim_static_package(PACKAGE TARGET HEADER [ARCHIVE...]): find_package(PACKAGE) then gives this target.
function(zesim_static_package package target header)
  add_library(${target} INTERFACE IMPORTED GLOBAL)
  find_path(folder ${header} PATHS ${ZESIM_PORTABLE_PREFIXES} PATH_SUFFIXES include NO_DEFAULT_PATH NO_CACHE REQUIRED)
  target_include_directories(${target} INTERFACE ${folder})
  foreach(name IN LISTS ARGN)
    find_library(${name}_archive lib${name}.a PATHS ${ZESIM_PORTABLE_PREFIXES} PATH_SUFFIXES lib lib/x86_64-linux-gnu
                 NO_DEFAULT_PATH NO_CACHE REQUIRED)
    target_link_libraries(${target} INTERFACE ${${name}_archive})
  endforeach()
  string(TOLOWER ${package} package)
  file(CONFIGURE OUTPUT ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/${package}-config.cmake CONTENT "")
endfunction()

zesim_static_package(fmt fmt::fmt fmt/format.h)
# Nobody packages an archive of fmt, and using it as headers alone would triple the time to build.
file(CONFIGURE OUTPUT static_fmt.cpp CONTENT [[
#include <fmt/format-inl.h>
namespace fmt::detail {
template thousands_sep_result<char> thousands_sep_impl<char>(locale_ref);
template char decimal_point_impl<char>(locale_ref);
template void vformat_to<char>(buffer<char>&, string_view, format_args, locale_ref);
template dragonbox::decimal_fp<float> dragonbox::to_decimal(float) noexcept;
template dragonbox::decimal_fp<double> dragonbox::to_decimal(double) noexcept;
template locale_ref::locale_ref(const std::locale&);
}
]])
add_library(zesim_static_fmt STATIC ${PROJECT_BINARY_DIR}/static_fmt.cpp)
target_include_directories(zesim_static_fmt SYSTEM PRIVATE $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(fmt::fmt INTERFACE zesim_static_fmt)
zesim_static_package(yaml-cpp yaml-cpp::yaml-cpp yaml-cpp/yaml.h yaml-cpp)
zesim_static_package(pugixml pugixml::pugixml pugixml.hpp pugixml)
zesim_static_package(rapidcheck rapidcheck rapidcheck.h rapidcheck)

# LLVM asks for these two.
zesim_static_package(ZLIB ZLIB::ZLIB zlib.h z)
zesim_static_package(zstd zstd::libzstd_shared zstd.h zstd)

zesim_static_package(elf zesim_static_elf libelf.h elf z zstd)
zesim_static_package(dw zesim_static_dw elfutils/libdwfl.h dw elf z zstd lzma bz2)
set(ZESIM_ELF_LIBRARY zesim_static_elf)
set(ZESIM_DW_LIBRARY zesim_static_dw)

# elfutils has a crc32 of its own, which computes the same. zlib's comes first, so that only one is linked.
add_link_options(LINKER:--undefined=crc32 $<TARGET_PROPERTY:ZLIB::ZLIB,INTERFACE_LINK_LIBRARIES>)

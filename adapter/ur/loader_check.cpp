#include "adapter/ur/loader_check.h"

#include "adapter/ur/layout.h"

#include <dlfcn.h>
#include <link.h>

#include <set>

namespace zesim::adapter::ur {
namespace {

/// The names in a library's dynamic string table that look like Unified Runtime's functions, printers aside.
std::set<std::string_view> functionsOf(const link_map& library) {
  const char* strings = nullptr;
  size_t size = 0;
  for (const auto* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB)
      strings = reinterpret_cast<const char*>(entry->d_un.d_ptr);
    if (entry->d_tag == DT_STRSZ)
      size = entry->d_un.d_val;
  }
  std::set<std::string_view> functions;
  for (size_t offset = 0; strings && offset < size;) {
    const std::string_view name(strings + offset);
    if (name.size() > 2 && name.starts_with("ur") && name[2] >= 'A' && name[2] <= 'Z' && !name.starts_with("urPrint"))
      functions.insert(name);
    offset += name.size() + 1;
  }
  return functions;
}

std::set<std::string_view> expectedFunctions() {
  std::set<std::string_view> functions(std::begin(functionNames), std::end(functionNames));
  functions.insert("urDeviceGetSelected");
#define ZESIM_UR_TABLE(table, first) functions.insert("urGet" #table "ProcAddrTable");
#include "adapter/ur/tables.inc"
#undef ZESIM_UR_TABLE
  return functions;
}

} // namespace

std::string whyLoaderDiffers(const void* caller) {
  Dl_info place{};
  link_map* library = nullptr;
  if (dladdr1(caller, &place, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP) == 0)
    return "the caller is in no library";

  const auto actual = functionsOf(*library);
  const auto expected = expectedFunctions();
  for (const std::string_view name : expected)
    if (!actual.contains(name))
      return std::string(place.dli_fname) + " lacks " + std::string(name);
  for (const std::string_view name : actual)
    if (!expected.contains(name))
      return std::string(place.dli_fname) + " also has " + std::string(name);
  return {};
}

} // namespace zesim::adapter::ur

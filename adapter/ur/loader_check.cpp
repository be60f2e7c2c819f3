#include "adapter/ur/loader_check.h"

#include "adapter/ur/layout.h"

#include <dlfcn.h>
#include <link.h>

#include <set>

namespace zesim::adapter::ur {
namespace {

/// The names in a library's dynamic string table that look like Unified Runtime's functions, printers aside.
std::set<std::string> functionsOf(const link_map& library) {
  const char* strings = nullptr;
  size_t size = 0;
  for (const auto* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB)
      strings = reinterpret_cast<const char*>(entry->d_un.d_ptr);
    if (entry->d_tag == DT_STRSZ)
      size = entry->d_un.d_val;
  }
  std::set<std::string> functions;
  for (size_t offset = 0; strings && offset < size;) {
    const std::string_view name(strings + offset);
    if (name.size() > 2 && name.starts_with("ur") && name[2] >= 'A' && name[2] <= 'Z' && !name.starts_with("urPrint"))
      functions.emplace(name);
    offset += name.size() + 1;
  }
  return functions;
}

std::set<std::string> functionsOf(const Release& release) {
  std::set<std::string> functions(functionNames + adapterFunctionCount, std::end(functionNames)); // the loader's own
  functions.insert("urDeviceGetSelected");
  for (const auto& [table, names] : release.tables) {
    functions.insert("urGet" + std::string(table) + "ProcAddrTable");
    for (const std::string_view name : names)
      if (!name.empty())
        functions.emplace(name);
  }
  return functions;
}

} // namespace

const Release* releaseOfLoader(ur_api_version_t version, const void* caller, std::string& whyNot) {
  Dl_info place{};
  link_map* library = nullptr;
  if (dladdr1(caller, &place, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP) == 0) {
    whyNot = "the caller is in no library";
    return nullptr;
  }

  const std::set<std::string> actual = functionsOf(*library);
  size_t fewest = SIZE_MAX;
  whyNot = "it asks for another API version";
  for (const Release& release : releases()) {
    if (release.version != version)
      continue;
    std::vector<std::string> differences;
    std::ranges::set_symmetric_difference(actual, functionsOf(release), std::back_inserter(differences));
    if (differences.empty())
      return &release;
    if (differences.size() < fewest) {
      fewest = differences.size();
      whyNot =
          std::string(place.dli_fname) + (actual.contains(differences[0]) ? " also has " : " lacks ") + differences[0];
    }
  }
  return nullptr;
}

} // namespace zesim::adapter::ur

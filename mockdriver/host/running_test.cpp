#include "mockdriver/host/running_test.h"

#include "mockdriver/base/thread_local.h"

#include <dlfcn.h>
#include <elfutils/libdwfl.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>

// ThreadSanitizer's, where the program has it.
extern "C" __attribute__((weak)) void AnnotateIgnoreReadsBegin(const char* file, int line); // NOLINT(*-naming)
extern "C" __attribute__((weak)) void AnnotateIgnoreReadsEnd(const char* file, int line);   // NOLINT(*-naming)

namespace zesim::host {
namespace {

/// An append-only list, so that it needs no lock.
struct Name {
  std::string text;
  const Name* earlier = nullptr;
};
std::atomic<const Name*> latest = nullptr;

/// The name that the parts make up.
const std::string* intern(std::initializer_list<std::string_view> parts) {
  const Name* known = latest.load(std::memory_order_acquire);
  std::string_view rest = known ? std::string_view(known->text) : "";
  const auto comesNext = [&](std::string_view part) {
    const bool matches = rest.starts_with(part);
    rest.remove_prefix(matches ? part.size() : 0);
    return matches;
  };
  if (known && std::ranges::all_of(parts, comesNext) && rest.empty())
    return &known->text;
  auto* name = new Name;
  for (const std::string_view part : parts)
    name->text += part;
  while (!latest.compare_exchange_weak(name->earlier, name)) {
  }
  return &name->text;
}

/// How testing::UnitTest and testing::TestInfo have begun since GoogleTest 1.8.
struct UnitTest {
  const void* virtualFunctions;
  int mutexIsHeld;
};
struct TestInfo {
  std::string suite, name;
};

std::atomic<bool> watching = false;
std::atomic<const UnitTest*> unitTest = nullptr;
const TestInfo* (*currentTestInfo)(const UnitTest*) = nullptr;

constexpr std::array googleTestSymbols = {
    "_ZN7testing8UnitTest11GetInstanceEv",
    "_ZNK7testing8UnitTest17current_test_infoEv",
    // Never called: its name shows that GoogleTest's strings are laid out as ours are.
    "_ZN7testing8UnitTest17AddTestPartResultENS_14TestPartResult4TypeEPKciRKNSt7__cxx1112basic_stringIcSt11char_"
    "traitsIcESaIcEEESC_",
};
using Addresses = std::array<void*, googleTestSymbols.size()>;

/// GoogleTest is usually linked statically, which hides it from dlsym.
void findInProgram(Addresses& addresses) {
  static constexpr Dwfl_Callbacks callbacks{.find_debuginfo = dwfl_build_id_find_debuginfo};
  link_map* map = nullptr;
  dlinfo(dlopen(nullptr, RTLD_LAZY), RTLD_DI_LINKMAP, static_cast<void*>(&map));
  Dwfl* session = dwfl_begin(&callbacks);
  Dwfl_Module* program = dwfl_report_elf(session, "", "/proc/self/exe", -1, map->l_addr, true);
  for (int i = 0, count = dwfl_module_getsymtab(program); i < count; ++i) {
    GElf_Sym symbol{};
    GElf_Addr address = 0;
    const char* name = dwfl_module_getsym_info(program, i, &symbol, &address, nullptr, nullptr, nullptr);
    for (size_t wanted = 0; name && symbol.st_shndx != SHN_UNDEF && wanted < addresses.size(); ++wanted)
      if (std::strcmp(name, googleTestSymbols[wanted]) == 0)
        addresses[wanted] = reinterpret_cast<void*>(address);
  }
  dwfl_end(session);
}

const std::string* googleTest(const UnitTest& unit) {
  // This very thread may hold the mutex, if it is in a listener.
  if (__atomic_load_n(&unit.mutexIsHeld, __ATOMIC_RELAXED) != 0) {
    const Name* name = latest.load(std::memory_order_acquire);
    return name ? &name->text : nullptr;
  }
  // GoogleTest moves on to the next test without its mutex. That race would be ours, not the program's.
  if (AnnotateIgnoreReadsBegin)
    AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
  const TestInfo* test = currentTestInfo(&unit);
  if (AnnotateIgnoreReadsEnd)
    AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
  return test ? intern({test->suite, ".", test->name}) : nullptr;
}

constexpr std::string_view pytestVariable = "PYTEST_CURRENT_TEST=";

/// As getenv, which would double the cost of a short call. A variable is added at the end, and its removal or that of
/// an earlier one moves the rest, so it is enough to watch the entry at which the last search ended.
const char* pytestEntry() {
  struct Search {
    char** variables;
    size_t end;
    const char* last;
    bool found;
  };
  ZESIM_THREAD_LOCAL static Search search{};
  char** const variables = environ;
  if (!variables || !variables[0])
    return nullptr;
  if (variables != search.variables || variables[search.end - 1] != search.last ||
      (!search.found && variables[search.end])) {
    search = {variables, 1, nullptr, false};
    for (size_t i = 0; const char* entry = search.found ? nullptr : variables[i]; ++i)
      search = {variables, i + 1, entry, std::strncmp(entry, pytestVariable.data(), pytestVariable.size()) == 0};
  }
  return search.found ? search.last : nullptr;
}

const std::string* pytest() {
  const char* entry = pytestEntry();
  if (!entry)
    return nullptr;
  std::string_view name = entry + pytestVariable.size();
  for (const std::string_view stage : {" (setup)", " (call)", " (teardown)"})
    if (name.ends_with(stage))
      name.remove_suffix(stage.size());
  return name.empty() ? nullptr : intern({name});
}

} // namespace

void watchTests() {
  Addresses addresses{};
  std::ranges::transform(googleTestSymbols, addresses.begin(),
                         [](const char* name) { return dlsym(RTLD_DEFAULT, name); });
  dlerror(); // or the program would find our error there
  findInProgram(addresses);
  if (std::ranges::count(addresses, nullptr) == 0) {
    currentTestInfo = reinterpret_cast<decltype(currentTestInfo)>(addresses[1]);
    unitTest = reinterpret_cast<const UnitTest* (*)()>(addresses[0])();
    // It was built before this handler was registered, so it is destroyed after that has run.
    std::atexit([] { unitTest = nullptr; });
  }
  watching = true;
}

const std::string* runningTest() {
  if (!watching.load(std::memory_order_relaxed))
    return nullptr;
  const UnitTest* unit = unitTest.load(std::memory_order_acquire);
  const std::string* name = unit ? googleTest(*unit) : nullptr;
  return name ? name : pytest();
}

} // namespace zesim::host

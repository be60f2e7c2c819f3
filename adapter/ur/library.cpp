// What only libur_adapter_zesim.so has: the process's one adapter, and the getters that the loader looks up.

#include "adapter/ur/boundary.h"
#include "adapter/ur/dispatch.h"
#include "adapter/ur/instance.h"
#include "adapter/ur/loader_check.h"
#include "adapter/ur/older_functions.h"
#include "adapter/ur/process.h"

#include <cstdio>

namespace zesim::adapter::ur {
namespace {

Instance* makeProcessInstance() {
  std::string whyNot;
  const std::optional<Driver> driver = Driver::fromLoader(whyNot);
  if (!driver) {
    std::fprintf(stderr, "zesim adapter: the Level Zero loader could not be opened: %s\n", whyNot.c_str());
    return nullptr;
  }
  auto* instance = new Instance(*driver, Options::fromEnvironment());
  // Its count is that of the handles given out.
  object(instance->handle()).drop();
  return instance;
}

ur_result_t getAdapter(uint32_t capacity, ur_adapter_handle_t* adapters, uint32_t* count) {
  return guard([&] {
    std::vector<Adapter*> all;
    if (processAdapter())
      all.push_back(&object(processAdapter()));
    listHandles(all, capacity, adapters, count);
    if (!all.empty() && adapters)
      all.front()->retain();
  });
}

const Release* releaseOrComplaint(ur_api_version_t version, const void* caller) {
  std::string whyNot;
  const Release* release = releaseOfLoader(version, caller, whyNot);
  if (!release)
    std::fprintf(stderr, "zesim adapter: works only with the Unified Runtime loaders of DPC++ %s to %s, and %s\n",
                 std::string(releases().back().name).c_str(), std::string(releases().front().name).c_str(),
                 whyNot.c_str());
  return release;
}

Slot functionOf(const Release& release, std::string_view name) {
  if (const Slot older = olderForm(release.name, name))
    return older;
  return name == "urAdapterGet" ? reinterpret_cast<Slot>(&getAdapter) : pinnedFunction(name);
}

ur_result_t getTable(std::string_view name, ur_api_version_t version, Slot* out, const void* caller) {
  return guard([&] {
    static const Release* const release = releaseOrComplaint(version, caller);
    demand(release && release->tables.contains(name), UR_RESULT_ERROR_UNSUPPORTED_VERSION,
           "the loader is of another release");
    std::ranges::transform(release->tables.at(name), notNull(out),
                           [](std::string_view function) { return functionOf(*release, function); });
  });
}

} // namespace

ur_adapter_handle_t processAdapter() {
  // Never destroyed: a global SYCL object makes calls after this library's static destructors.
  static Instance* const instance = makeProcessInstance();
  return instance ? instance->handle() : nullptr;
}

} // namespace zesim::adapter::ur

#define ZESIM_UR_TABLE(table, first)                                                                                   \
  extern "C" [[gnu::visibility("default")]] ur_result_t urGet##table##ProcAddrTable(ur_api_version_t version,          \
                                                                                    zesim::adapter::ur::Slot* out) {   \
    return zesim::adapter::ur::getTable(#table, version, out, __builtin_return_address(0));                            \
  }
#include "adapter/ur/tables.inc"
// Those that only older releases have.
ZESIM_UR_TABLE(Global, )
ZESIM_UR_TABLE(KernelExp, )
ZESIM_UR_TABLE(TensorMapExp, )
#undef ZESIM_UR_TABLE

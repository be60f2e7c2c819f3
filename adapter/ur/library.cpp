// What only libur_adapter_zesim.so has: the process's one adapter, and the getters that the loader looks up.

#include "adapter/ur/boundary.h"
#include "adapter/ur/dispatch.h"
#include "adapter/ur/instance.h"
#include "adapter/ur/loader_check.h"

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
    // Never destroyed: a global SYCL object makes calls after this library's static destructors.
    static Instance* const instance = makeProcessInstance();
    std::vector<Adapter*> all;
    if (instance)
      all.push_back(&object(instance->handle()));
    listHandles(all, capacity, adapters, count);
    if (instance && adapters)
      all.front()->retain();
  });
}

bool acceptsLoader(ur_api_version_t version, const void* caller) {
  const std::string difference =
      version == UR_API_VERSION_CURRENT ? whyLoaderDiffers(caller) : "it asks for another API version";
  if (!difference.empty())
    std::fprintf(stderr, "zesim adapter: works only with the Unified Runtime loader of DPC++ 2025.3.2, and %s\n",
                 difference.c_str());
  return difference.empty();
}

ur_result_t getTable(std::string_view firstFunction, ur_api_version_t version, Slot* out, const void* caller) {
  return guard([&] {
    static const bool accepted = acceptsLoader(version, caller);
    demand(accepted, UR_RESULT_ERROR_UNSUPPORTED_VERSION, "the loader is of another release");
    std::ranges::copy(tableFrom(dispatchTable(), firstFunction), notNull(out));
    if (firstFunction == "urAdapterGet")
      out[0] = reinterpret_cast<Slot>(&getAdapter);
  });
}

} // namespace
} // namespace zesim::adapter::ur

#define ZESIM_UR_TABLE(table, first)                                                                                   \
  extern "C" [[gnu::visibility("default")]] ur_result_t urGet##table##ProcAddrTable(ur_api_version_t version,          \
                                                                                    zesim::adapter::ur::Slot* out) {   \
    return zesim::adapter::ur::getTable(#first, version, out, __builtin_return_address(0));                            \
  }
#include "adapter/ur/tables.inc"
#undef ZESIM_UR_TABLE

/// The first getter that loaders before 2025.3 call. They skip one that is absent, so this is there to refuse them.
extern "C" [[gnu::visibility("default")]] ur_result_t urGetGlobalProcAddrTable(ur_api_version_t version,
                                                                               zesim::adapter::ur::Slot* out) {
  return zesim::adapter::ur::getTable("urAdapterGet", version, out, __builtin_return_address(0));
}

// An adapter with one more fault than the one that it links: the one that FAULT names. The loader finds every other
// table in that library.

#include <ur_api.h>

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>

namespace {

struct PeerTable {
  decltype(&urUsmP2PEnablePeerAccessExp) enable, disable;
  decltype(&urUsmP2PPeerAccessGetInfoExp) getInfo;
};
PeerTable inner;

} // namespace

extern "C" [[gnu::visibility("default")]] ur_result_t urGetUsmP2PExpProcAddrTable(ur_api_version_t version,
                                                                                  PeerTable* table) {
  void* getter = dlsym(dlopen(INNER_ADAPTER, RTLD_LAZY), "urGetUsmP2PExpProcAddrTable");
  const ur_result_t result = reinterpret_cast<decltype(&urGetUsmP2PExpProcAddrTable)>(getter)(version, &inner);
  *table = inner;
  const std::string_view fault = std::getenv("FAULT");
  if (fault == "transposed") {
    table->getInfo = [](ur_device_handle_t accessor, ur_device_handle_t owner, ur_exp_peer_info_t info, size_t size,
                        void* value,
                        size_t* sizeOut) { return inner.getInfo(owner, accessor, info, size, value, sizeOut); };
  } else if (fault == "crash-and-hang") {
    table->enable = [](ur_device_handle_t, ur_device_handle_t) -> ur_result_t { std::abort(); };
    table->disable = [](ur_device_handle_t, ur_device_handle_t) -> ur_result_t {
      for (;;)
        pause();
    };
  } else if (fault == "exit-at-start") {
    _exit(0);
  }
  return result;
}

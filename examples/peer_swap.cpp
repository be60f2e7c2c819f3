// Makes each GPU's memory resident on the other where that is possible, but asks the wrong way round.
// It works wherever links go both ways. peer_fixed.cpp is the same program without the mistake.

#include "two_gpus.h"

static bool shareWithPeer(ze_context_handle_t context, ze_device_handle_t owner, void* pool, ze_device_handle_t peer) {
  ze_bool_t reachable = false;
  check(zeDeviceCanAccessPeer(owner, peer, &reachable), "zeDeviceCanAccessPeer"); // the mistake
  return reachable && zeContextMakeMemoryResident(context, peer, pool, TwoGpus::poolSize) == ZE_RESULT_SUCCESS;
}

int main() {
  const TwoGpus gpus;
  for (int owner = 0; owner < 2; ++owner) {
    const bool shared = shareWithPeer(gpus.context, gpus.devices[owner], gpus.pools[owner], gpus.devices[1 - owner]);
    std::printf("GPU %d's memory is %s on GPU %d\n", owner, shared ? "resident" : "not resident", 1 - owner);
  }
}

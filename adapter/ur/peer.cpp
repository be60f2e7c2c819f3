#include "adapter/core/platform.h"
#include "adapter/ur/answer.h"

using namespace zesim::adapter;
using namespace zesim::adapter::ur;

namespace {

/// The first device of every call gains, or is asked about, access to the memory of the second.
Link linkOf(ur_device_handle_t commandDevice, ur_device_handle_t peerDevice) {
  return {zesim::Accessor(&object(commandDevice)), zesim::Owner(&object(peerDevice))};
}

} // namespace

ur_result_t urUsmP2PEnablePeerAccessExp(ur_device_handle_t commandDevice, ur_device_handle_t peerDevice) {
  return guard([&] {
    const Link link = linkOf(commandDevice, peerDevice);
    link.accessor.platform().residency().enable(link);
  });
}

ur_result_t urUsmP2PDisablePeerAccessExp(ur_device_handle_t commandDevice, ur_device_handle_t peerDevice) {
  return guard([&] {
    const Link link = linkOf(commandDevice, peerDevice);
    link.accessor.platform().residency().disable(link);
  });
}

ur_result_t urUsmP2PPeerAccessGetInfoExp(ur_device_handle_t commandDevice, ur_device_handle_t peerDevice,
                                         ur_exp_peer_info_t propName, size_t propSize, void* pPropValue,
                                         size_t* pPropSizeRet) {
  return guard([&] {
    const Link link = linkOf(commandDevice, peerDevice);
    const bool atomics = propName == UR_EXP_PEER_INFO_UR_PEER_ATOMICS_SUPPORT;
    demand(atomics || propName == UR_EXP_PEER_INFO_UR_PEER_ACCESS_SUPPORT, UR_RESULT_ERROR_INVALID_ENUMERATION,
           "no such peer query");
    const Answer answer(propSize, pPropValue, pPropSizeRet);
    PeerTable& peers = link.accessor.platform().peers();
    // The driver is asked only if there is room for its answer.
    const bool supported = propSize >= sizeof(int) && (atomics ? peers.hasAtomics(link) : peers.canAccess(link));
    // SYCL reads four bytes, and takes only 1 as true.
    return answer.as<int>(supported ? 1 : 0);
  });
}

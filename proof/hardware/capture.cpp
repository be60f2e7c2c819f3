#include "proof/hardware/capture.h"

#include "mockdriver/topology/catalogue.h"
#include "proof/hardware/capture_device.h"
#include "support/ze_enumerate.h"

#include <algorithm>
#include <cstring>
#include <set>
#include <stdexcept>

namespace zesim::proof {
namespace {

using topology::CardIndex;
using topology::Endpoint;
using topology::Link;
using topology::LinkKind;

/// The experimental fabric functions. Any may be missing or fail; then nothing is known about the fabric.
class Fabric {
public:
  explicit Fabric(const Lookup& find)
      : getVertex_(reinterpret_cast<decltype(getVertex_)>(find("zeDeviceGetFabricVertexExp"))),
        getEdges_(reinterpret_cast<decltype(getEdges_)>(find("zeFabricEdgeGetExp"))),
        getProperties_(reinterpret_cast<decltype(getProperties_)>(find("zeFabricEdgeGetPropertiesExp"))) {}

  /// Bytes per second (0 if unknown) of a direct connection of that model. A routed one has a longer model name.
  std::optional<uint64_t> edge(ze_device_handle_t a, ze_device_handle_t b, const char* model) const {
    ze_fabric_vertex_handle_t first = nullptr, second = nullptr;
    ze_fabric_edge_handle_t edge = nullptr;
    uint32_t count = 1;
    ze_fabric_edge_exp_properties_t properties{ZE_STRUCTURE_TYPE_FABRIC_EDGE_EXP_PROPERTIES};
    const bool found = getVertex_ && getEdges_ && getProperties_ && getVertex_(a, &first) == ZE_RESULT_SUCCESS &&
                       getVertex_(b, &second) == ZE_RESULT_SUCCESS &&
                       getEdges_(first, second, &count, &edge) == ZE_RESULT_SUCCESS && count > 0 &&
                       getProperties_(edge, &properties) == ZE_RESULT_SUCCESS;
    if (!found || std::strncmp(properties.model, model, sizeof(properties.model)) != 0)
      return std::nullopt;
    return bytesPerSecond(properties.bandwidth, properties.bandwidthUnit);
  }

  static uint64_t bytesPerSecond(uint32_t bandwidth, ze_bandwidth_unit_t unit) {
    return unit == ZE_BANDWIDTH_UNIT_BYTES_PER_NANOSEC ? uint64_t{bandwidth} * 1'000'000'000 : 0;
  }

private:
  decltype(&zeDeviceGetFabricVertexExp) getVertex_;
  decltype(&zeFabricEdgeGetExp) getEdges_;
  decltype(&zeFabricEdgeGetPropertiesExp) getProperties_;
};

struct Handle {
  Endpoint endpoint;
  ze_device_handle_t device = nullptr;
};

struct FoundCard : Handle {
  std::vector<Handle> tiles; ///< the card itself if it has none
};

class Surveyor {
public:
  explicit Surveyor(const Lookup& find) : ze_(Driver::resolve(find)), fabric_(find) {}

  Capture survey() {
    const ze_result_t started = ze_.zeInit(ZE_INIT_FLAG_GPU_ONLY);
    if (started == ZE_RESULT_ERROR_UNINITIALIZED || started == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE)
      return {};
    check(started, "zeInit");
    for (ze_driver_handle_t driver : enumerate<ze_driver_handle_t>(check, "zeDriverGet", ze_.zeDriverGet)) {
      if (capture_.machine.cards.empty()) // else a driver of GPUs has said it
        readRelease(driver);
      const std::vector<FoundCard> cards = addCards(driver);
      for (size_t i = 0; i < cards.size(); ++i) {
        addLinks(driver, cards[i], cards[i]);
        for (size_t j = i + 1; j < cards.size(); ++j) {
          addLinks(driver, cards[i], cards[j]);
          addLinks(driver, cards[j], cards[i]);
        }
      }
    }
    capture_.guesses.header = "Written by `zesim capture`. What Level Zero does not report is marked as a guess.";
    return std::move(capture_);
  }

private:
  /// The driver's own release, or else the last known one before it.
  void readRelease(ze_driver_handle_t driver) {
    ze_driver_properties_t properties{ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
    check(ze_.zeDriverGetProperties(driver, &properties), "zeDriverGetProperties");
    const uint32_t build = properties.driverVersion & 0xffff;
    topology::DriverRelease release;
    for (const topology::DriverRelease& known : topology::driverReleases())
      if (known.build <= build)
        release = known;
    capture_.machine.release = release;
    capture_.machine.quirks = topology::Quirks::of(release);
    capture_.guesses.release = release.build == build ? "" : "guess: the nearest to build " + std::to_string(build);
  }

  std::vector<FoundCard> addCards(ze_driver_handle_t driver) {
    const std::vector<topology::Card>& known = capture_.machine.cards;
    const uint32_t number = known.empty() ? 0 : known.back().driver + 1;
    std::vector<FoundCard> cards;
    for (ze_device_handle_t device : ZESIM_ENUMERATE(ze_, zeDeviceGet, driver, ze_device_handle_t{})) {
      ze_device_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
      check(ze_.zeDeviceGetProperties(device, &properties), "zeDeviceGetProperties");
      if (properties.type != ZE_DEVICE_TYPE_GPU)
        continue;
      requireWholeCard(device);
      const auto index = static_cast<CardIndex>(known.size());
      captureCard(ze_, device, number, capture_);

      FoundCard& card = cards.emplace_back(FoundCard{{{index}, device}});
      const auto tiles = ZESIM_ENUMERATE(ze_, zeDeviceGetSubDevices, device, ze_device_handle_t{});
      for (uint32_t tile = 0; tiles.size() > 1 && tile < tiles.size(); ++tile)
        card.tiles.push_back({{index, tile}, tiles[tile]});
      if (card.tiles.empty())
        card.tiles.push_back({{index}, device});
    }
    return cards;
  }

  void requireWholeCard(ze_device_handle_t device) {
    ze_pci_ext_properties_t pci{ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};
    if (ze_.zeDevicePciGetPropertiesExt(device, &pci) == ZE_RESULT_SUCCESS &&
        !pciAddresses_.emplace(pci.address.domain, pci.address.bus, pci.address.device, pci.address.function).second)
      throw std::runtime_error(
          "the driver lists tiles as devices of their own; set ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE, "
          "and let ZE_AFFINITY_MASK count cards");
  }

  void addLinks(ze_driver_handle_t driver, const FoundCard& accessor, const FoundCard& owner) {
    ze_bool_t canAccess = 0;
    ze_device_p2p_bandwidth_exp_properties_t speed{ZE_STRUCTURE_TYPE_DEVICE_P2P_BANDWIDTH_EXP_PROPERTIES};
    ze_device_p2p_properties_t p2p{ZE_STRUCTURE_TYPE_DEVICE_P2P_PROPERTIES, &speed};
    const auto supported = [](ze_result_t result, const char* function) {
      if (result != ZE_RESULT_ERROR_UNSUPPORTED_FEATURE)
        check(result, function);
      return result == ZE_RESULT_SUCCESS;
    };
    if (!supported(ze_.zeDeviceCanAccessPeer(accessor.device, owner.device, &canAccess), "zeDeviceCanAccessPeer") ||
        !canAccess ||
        !supported(ze_.zeDeviceGetP2PProperties(accessor.device, owner.device, &p2p), "zeDeviceGetP2PProperties") ||
        (p2p.flags & ZE_DEVICE_P2P_PROPERTY_FLAG_ACCESS) == 0)
      return;

    const bool atomics = (p2p.flags & ZE_DEVICE_P2P_PROPERTY_FLAG_ATOMICS) != 0;
    const bool oneCard = &accessor == &owner;
    const size_t before = capture_.machine.links.size();
    for (const Handle& from : accessor.tiles) {
      for (const Handle& to : owner.tiles) {
        if (oneCard && from.endpoint != to.endpoint)
          addLink(from, to, LinkKind::Mdfi, atomics, fabric_.edge(from.device, to.device, "MDFI").value_or(0));
        else if (const auto bandwidth = oneCard ? std::nullopt : fabric_.edge(from.device, to.device, "XeLink"))
          addLink(from, to, LinkKind::XeLink, atomics, *bandwidth);
      }
    }
    if (oneCard)
      return;
    // Intel's driver gives a peer's bandwidth only for Xe Link.
    const uint64_t bandwidth = Fabric::bytesPerSecond(speed.physicalBandwidth, speed.bandwidthUnit);
    if (capture_.machine.links.size() == before)
      addLink(accessor, owner, bandwidth > 0 ? LinkKind::XeLink : LinkKind::Pcie, atomics, bandwidth);
    if (refuses(driver, Accessor(accessor.device), Owner(owner.device)))
      capture_.machine.faults.links.push_back({accessor.endpoint.card, owner.endpoint.card});
  }

  void addLink(const Handle& accessor, const Handle& owner, LinkKind kind, bool atomics, uint64_t bandwidth) {
    Link link = topology::makeLink(Accessor(accessor.endpoint), Owner(owner.endpoint), kind);
    link.atomics = atomics;
    link.bandwidth = bandwidth > 0 ? bandwidth : link.bandwidth;
    capture_.guesses.links[capture_.machine.links.size()] =
        bandwidth > 0 ? "guess: latency" : "guess: bandwidth, latency";
    capture_.machine.links.push_back(link);
  }

  bool refuses(ze_driver_handle_t driver, Accessor<ze_device_handle_t> accessor,
               Owner<ze_device_handle_t> owner) const {
    constexpr size_t probeBytes = 64;
    const ze_context_desc_t contextDescription{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    const ze_device_mem_alloc_desc_t memoryDescription{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    ze_device_handle_t both[] = {accessor.device, owner.device};
    ze_context_handle_t context = nullptr;
    check(ze_.zeContextCreateEx(driver, &contextDescription, 2, both, &context), "zeContextCreateEx");
    void* memory = nullptr;
    const ze_result_t allocated =
        ze_.zeMemAllocDevice(context, &memoryDescription, probeBytes, 0, owner.device, &memory);
    bool refused = false;
    if (allocated == ZE_RESULT_SUCCESS) {
      refused = ze_.zeContextMakeMemoryResident(context, accessor.device, memory, probeBytes) != ZE_RESULT_SUCCESS;
      ze_.zeMemFree(context, memory);
    }
    ze_.zeContextDestroy(context);
    check(allocated, "zeMemAllocDevice");
    return refused;
  }

  Driver ze_;
  Fabric fabric_;
  Capture capture_;
  std::set<std::tuple<uint32_t, uint32_t, uint32_t, uint32_t>> pciAddresses_;
};

} // namespace

Capture capture(const Lookup& find) {
  return Surveyor(find).survey();
}

} // namespace zesim::proof

#pragma once

#include "support/roles.h"
#include "support/ze_driver.h"

#include <mutex>
#include <unordered_map>

namespace zesim::adapter {

class Device;

/// One direction between two devices: the accessor reaches into memory that the owner holds.
struct Link {
  Link(Accessor<Device*> accessor, Owner<Device*> owner) : accessor(*accessor.device), owner(*owner.device) {}
  Device& accessor;
  Device& owner;
};

/// What the driver has said about the links of one platform, and what experience has added.
/// Each driver function is asked at most once about a link, when its answer is first needed. Thread-safe.
class PeerTable {
public:
  explicit PeerTable(const Driver& ze) : ze_(ze) {}

  /// True within one card, false between platforms and for a condemned link.
  bool canAccess(Link link) { return capabilities(link).access; }
  bool hasAtomics(Link link) { return capabilities(link).atomics; }

  /// Records that memory has become resident over the link.
  void markProven(Link link);
  bool isProven(Link link);
  /// Marks a link that the driver claims and then refuses as unusable. True the first time.
  bool condemn(Link link);

private:
  struct Capabilities {
    bool access = false;
    bool atomics = false;
  };
  /// The two answers are kept apart, so that one call's failure does not make the other be repeated.
  struct Entry {
    std::optional<bool> canAccess;
    std::optional<ze_device_p2p_property_flags_t> flags;
    bool proven = false;
    bool condemned = false;
  };

  using Pair = std::pair<const Device*, const Device*>;
  struct PairHash {
    size_t operator()(Pair pair) const noexcept {
      return reinterpret_cast<uintptr_t>(pair.first) * 31 + reinterpret_cast<uintptr_t>(pair.second);
    }
  };

  Capabilities capabilities(Link link);
  Entry& entry(Link link);
  bool askCanAccess(Link link) const;
  ze_device_p2p_property_flags_t askFlags(Link link) const;

  const Driver& ze_;
  std::mutex mutex_; ///< held across driver calls, so that two threads never ask the same question
  std::unordered_map<Pair, Entry, PairHash> entries_;
};

} // namespace zesim::adapter

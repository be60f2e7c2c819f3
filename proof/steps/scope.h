#pragma once

#include "proof/steps/steps.h"

namespace zesim::proof {

/// The most that a copy moves or a buffer holds: the host keeps the expected bytes.
inline constexpr uint64_t maxCheckedBytes = uint64_t{64} << 20;

/// The names that exist at a point in a list of steps, supposing that each step succeeds.
class Scope {
public:
  enum class Kind { Context, Allocation, Buffer };
  struct Entry {
    Kind kind{};
    std::string name;
    std::string context;         ///< a context's own name
    std::vector<Device> devices; ///< a context's members; an allocation's owner
    uint64_t size = 0;
  };

  void apply(const Operation& operation);

  const Entry* find(std::string_view name) const;
  /// Oldest first.
  std::vector<const Entry*> all(Kind kind) const;
  const Start& start() const { return start_; }

private:
  Start start_;
  std::vector<Entry> entries_;
};

} // namespace zesim::proof

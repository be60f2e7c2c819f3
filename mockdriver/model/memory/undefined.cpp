#include "mockdriver/model/memory/undefined.h"

#include "mockdriver/model/memory/memory.h"

#include <fmt/core.h>

#include <algorithm>

namespace zesim::model {

base::Origin OriginNames::originFor(const std::string& name) {
  const auto [entry, isNew] = indices_.try_emplace(name, names_.size());
  if (isNew)
    names_.push_back(&entry->first);
  return base::Origin::of(base::Origin::Kind::Named, entry->second);
}

Misuse uninitialized(const Memory& memory, std::string_view what, base::Origin origin) {
  Misuse misuse{.rule = Rule::Uninitialized,
                .message = fmt::format("{} a value that {} uninitialised", what,
                                       origin.isComputed() ? "was computed from something" : "is")};
  if (origin.kind() == base::Origin::Kind::Named)
    misuse.notes = {{"origin", memory.originNames.nameOf(origin)}};
  if (origin.kind() != base::Origin::Kind::Allocation)
    return misuse;

  const std::vector<Allocation*> all = memory.addresses.allocations();
  const auto found = std::ranges::find(
      all, origin.index(), [](const Allocation* allocation) { return allocation->serial & base::Origin::indexMask; });
  misuse.notes = {{"origin", fmt::format("bytes of memory#{} that nothing had written", origin.index())}};
  misuse.memory = found != all.end() ? *found : nullptr;
  misuse.hint = "device memory does not start as zeros";
  return misuse;
}

} // namespace zesim::model

#include "mockdriver/node/access_log.h"

namespace zesim::node {
namespace {

/// Storages are hashed to rings. An access that is pushed out of its ring is forgotten, which can only hide a race.
constexpr size_t ringCount = 61, ringSize = 128;

} // namespace

struct AccessLog::Ring {
  std::atomic<uint64_t> added;
  std::array<Notice<SharedAccess>, ringSize> notices;
};

AccessLog::AccessLog(const Ledger& ledger)
    : file_(ledger.path() + ".accesses", ringCount * sizeof(Ring), ringCount * sizeof(Ring)) {}

AccessLog::Ring& AccessLog::ringOf(uint64_t storage) const {
  return reinterpret_cast<Ring*>(file_.data())[storage % ringCount];
}

AccessLog::Entry AccessLog::add(const SharedAccess& access) {
  Ring& ring = ringOf(access.storage);
  Entry entry;
  entry.notice_ = &ring.notices[ring.added++ % ringSize];
  entry.edition_ = entry.notice_->write([&](SharedAccess& value) { value = access; });
  return entry;
}

void AccessLog::Entry::stamp(Stamp SharedAccess::* which, Stamp time) {
  if (edition_)
    edition_ = notice_->rewrite(*edition_, [&](SharedAccess& value) { value.*which = time; });
}

void AccessLog::forEachOther(ProcessId self, uint64_t storage, base::Range offsets, Stamp unknownAt,
                             const std::function<void(const SharedAccess&)>& visit) const {
  const auto matches = [&](const SharedAccess& access) {
    return access.storage == storage && access.process != self && access.offsets.overlaps(offsets) &&
           access.knownAt > unknownAt;
  };
  for (const Notice<SharedAccess>& notice : ringOf(storage).notices)
    if (const std::optional<SharedAccess> access = matches(notice.glance()) ? notice.read() : std::nullopt;
        access && matches(*access))
      visit(*access);
}

} // namespace zesim::node

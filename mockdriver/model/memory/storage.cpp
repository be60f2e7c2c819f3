#include "mockdriver/model/memory/storage.h"

#include "mockdriver/host/write_hold.h"
#include "mockdriver/model/memory/allocation.h"
#include "support/text.h"

#include <fmt/core.h>

namespace zesim::model {
namespace {

Misuse crowdedOut(const Core& core, const Card& card, node::Place place) {
  Misuse misuse{.rule = Rule::Suspicious,
                .message = fmt::format("{} is out of memory only because of what other processes hold", card.name)};
  for (const node::Ledger::User& user : core.ledger.otherUsers(place))
    if (user.bytes != 0)
      misuse.notes.push_back({"holder", fmt::format("{}: {}", user.tenant.describe(), formatBytes(user.bytes))});
  if (!core.options.isolated)
    misuse.hint = "if the processes are unrelated tests, `zesim run --isolate` gives each a machine of its own";
  return misuse;
}

} // namespace

uint64_t virtualPageSize(uint64_t size) {
  constexpr uint64_t largePage = 2 * MiB;
  return size >= largePage ? largePage : smallVirtualPage;
}

Storage::~Storage() {
  refund();
  if (core_.observer)
    core_.observer->released(*this);
}

void Storage::promise(const Device& device, uint64_t size) {
  card_ = &device.card;
  charge_.emplace(core_.ledger, device.place(), size);
}

void Storage::backPromise() {
  if (!charge_->back()) {
    if (charge_->fitsAlone())
      core_.report(crowdedOut(core_, *card_, charge_->place));
    throw Refusal{ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY};
  }
  core_.observer->usageChanged(*card_);
}

void Storage::refund() {
  const bool wasInUse = charge_ && charge_->isBacked();
  charge_.reset();
  if (wasInUse && core_.observer)
    core_.observer->usageChanged(*card_);
}

void Storage::share(const Allocation& owner) {
  if (file)
    return;
  ZESIM_ASSERT(owner.storage.get() == this && owner.origin.ownsBytes);
  const uint64_t size = owner.range.size();
  const uint64_t pages = base::roundUp(size, host::pageSize);
  auto shared =
      host::SharedFile::create(host::SharedFile::Holds::Memory, size, base::roundUp(size, virtualPageSize(size)));
  shared->header().storage = id;
  shared->header().type = owner.type;
  shared->header().card = owner.owner() ? owner.owner()->index : 0;

  if (!mayHoldData) {
    shared->mapAt(owner.backing, pages, 0, host::Permission::ReadWrite);
  } else {
    // Without the lock, which this thread has, a command can write only what it has pinned.
    std::optional<host::WriteHold> writers;
    if (owner.hostCanAccess() || owner.isPinned())
      writers.emplace(owner.backing, pages);
    shared->takeOver(owner.backing, pages);
  }
  file = std::move(shared);
}

} // namespace zesim::model

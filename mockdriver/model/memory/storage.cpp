#include "mockdriver/model/memory/storage.h"

#include "mockdriver/base/definedness.h"
#include "mockdriver/host/page_guards.h"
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

node::Place placeOf(const host::SharedFile& file) {
  node::Place place;
  place.card = file.header().card;
  place.mask = file.header().tiles;
  return place;
}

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
  if (wasInUse && file)
    core_.ledger.recall(id);
  charge_.reset();
  if (wasInUse && core_.observer)
    core_.observer->usageChanged(*card_);
}

std::shared_ptr<host::SharedFile> Storage::newFile(host::SharedFile::Holds holds, uint64_t size,
                                                   ze_memory_type_t type) const {
  auto made = host::SharedFile::create(holds, size, base::roundUp(size, virtualPageSize(size)));
  host::SharedFile::Header& header = made->header();
  header.storage = id;
  header.type = type;
  if (charge_) {
    header.card = charge_->place.card;
    header.tiles = charge_->place.mask;
    header.payer = core_.ledger.self();
  }
  return made;
}

void Storage::borrow(std::shared_ptr<host::SharedFile> lent) {
  file = std::move(lent);
  isExported = true;
  if (const host::SharedFile::Header& header = file->header(); header.payer != 0)
    loan_ = std::make_unique<node::Loan>(core_.ledger, header.payer, id, placeOf(*file), header.size);
}

void Storage::share(const Allocation& owner) {
  ZESIM_ASSERT(!file && owner.storage.get() == this && owner.origin.ownsBytes);
  const uint64_t size = owner.range.size();
  const uint64_t pages = base::roundUp(size, host::pageSize);
  auto shared = newFile(host::SharedFile::Holds::Memory, size, owner.type);
  if (definedness)
    definedness->abandon();
  host::liftGuards(base::rangeAt(owner.backing, pages));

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

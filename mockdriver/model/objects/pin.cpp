#include "mockdriver/model/objects/pin.h"

#include "mockdriver/base/assert.h"

#include <utility>

namespace zesim::model {

Pin::Pin(Pinnable& target, Command& user, const node::Card& card, Use use, base::Range addresses)
    : user(user), card(card), use(use), addresses(addresses), target_(&target), older_(target.newest_),
      newer_(nullptr) {
  linkFromOlder() = linkFromNewer() = this;
}

Pin::Pin(Pin&& other) noexcept
    : user(other.user), card(other.card), use(other.use), addresses(other.addresses),
      target_(std::exchange(other.target_, nullptr)), older_(other.older_), newer_(other.newer_) {
  if (target_)
    linkFromOlder() = linkFromNewer() = this;
}

Pin::~Pin() {
  if (!target_)
    return;
  linkFromOlder() = newer_;
  linkFromNewer() = older_;
  if (!target_->isPinned())
    target_->unpinned();
}

Pin*& Pin::linkFromOlder() const {
  return older_ ? older_->newer_ : target_->oldest_;
}

Pin*& Pin::linkFromNewer() const {
  return newer_ ? newer_->older_ : target_->newest_;
}

Pinnable::~Pinnable() {
  ZESIM_ASSERT(!isPinned());
}

bool Pinnable::wasJustPinned(const Command& user, Pin::Use use, base::Range addresses) const {
  constexpr int latestFew = 16;
  const Pin* pin = newest_;
  for (int i = 0; pin && i < latestFew; ++i, pin = pin->older_)
    if (&pin->user == &user && pin->use == use && pin->addresses.covers(addresses))
      return true;
  return false;
}

} // namespace zesim::model

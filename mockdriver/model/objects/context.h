#pragma once

#include "mockdriver/model/objects/device.h"

#include <list>

namespace zesim::model {

class Context : public Object {
public:
  static constexpr Kind kind{"context"};

  Context(Driver& driver, std::span<Device* const> devices) : driver(driver) {
    for (const Device* device : devices)
      cards.set(device->card.index);
  }

  /// Membership is by card, so a listed tile brings its siblings.
  bool holds(const Device& device) const { return cards.test(device.card.index); }

  Driver& driver;
  CardSet cards;
  std::list<const Object*> children; ///< each ContextObject, oldest first; also destroyed ones that work still holds
  size_t busyStreams = 0;
};

/// An object that was made in a context. It stays valid for its own destroy call after the context's.
class ContextObject : public Object {
public:
  explicit ContextObject(Context& context)
      : context(share(context)), amongChildren_(context.children.insert(context.children.end(), this)) {}
  ~ContextObject() override { context->children.erase(amongChildren_); }

  const std::shared_ptr<Context> context;

private:
  std::list<const Object*>::iterator amongChildren_;
};

} // namespace zesim::model

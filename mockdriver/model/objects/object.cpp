#include "mockdriver/model/objects/object.h"

#include <fmt/core.h>

#include <algorithm>

namespace zesim::model {
namespace {

/// How many destroyed objects a finding can still name.
constexpr size_t rememberedObjects = 4096;

} // namespace

std::string Object::name() const {
  return fmt::format("{}#{}", type->name, serial);
}

void HandleTable::insert(std::shared_ptr<Object> object, const Kind& kind) {
  size_t index = slots_.size();
  if (ended_.size() > rememberedObjects) {
    index = ended_.front();
    ended_.pop_front();
  } else if (index > indexMask) {
    throw std::bad_alloc();
  } else {
    slots_.emplace_back();
  }

  auto serial = std::ranges::find(serials_, &kind, &std::pair<const Kind*, uint64_t>::first);
  if (serial == serials_.end())
    serial = serials_.insert(serial, {&kind, 0});

  Slot& slot = slots_[index];
  const uintptr_t generation = ((slot.handle >> generationShift) + 1) & generationMask;
  slot.handle =
      tag << tagShift | uintptr_t{machine_} << machineShift | generation << generationShift | index << indexShift;
  object->type = &kind;
  object->serial = ++serial->second;
  object->handle = slot.handle;
  if (kind.mustBeDestroyed)
    object->created = here();
  slot.object = std::move(object);
}

void HandleTable::remove(Object& object) {
  if (object.destroyed) // by another thread, while this one waited
    return;
  const size_t index = object.handle >> indexShift & indexMask;
  object.destroyed = true;
  object.destroyedAt = here();
  ended_.push_back(index);
  slots_[index].tombstone = {object.type, object.serial, object.destroyedAt};
  slots_[index].object.reset();
}

const HandleTable::Tombstone* HandleTable::findTombstone(uintptr_t handle) const {
  const Slot* slot = slotOf(handle);
  return slot && !slot->object ? &slot->tombstone : nullptr;
}

std::string HandleTable::nameOf(uintptr_t handle) const {
  if (const Object* object = find(handle))
    return object->name();
  if (const Tombstone* tombstone = findTombstone(handle))
    return fmt::format("{}#{}", tombstone->type->name, tombstone->serial);
  return handle ? fmt::format("{:#x}", handle) : "null";
}

std::vector<Object*> HandleTable::liveObjects() const {
  std::vector<Object*> objects;
  for (const Slot& slot : slots_)
    if (slot.object)
      objects.push_back(slot.object.get());
  return objects;
}

} // namespace zesim::model

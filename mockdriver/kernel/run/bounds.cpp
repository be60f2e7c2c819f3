#include "mockdriver/kernel/run/bounds.h"

#include <fmt/core.h>

namespace zesim::kernel {
namespace {

std::string placeIn(const Window& window, uint64_t address, const std::string& name) {
  return fmt::format("offset {} of {}, which has {} bytes", static_cast<int64_t>(address - window.begin), name,
                     window.end - window.begin);
}

} // namespace

std::string nameOfLocal(const KernelData& data, uint64_t object) {
  if (object < data.locals.size() && !data.locals[object].name.empty())
    return "the local variable " + data.locals[object].name;
  uint64_t next = data.locals.size();
  for (size_t index = 0; index < data.info->parameters.size(); ++index)
    if (data.info->parameters[index].kind == Parameter::Kind::Local && next++ == object)
      return fmt::format("the local memory of argument {}", index);
  return "a local variable";
}

Fault explainDenial(const MemoryAccess& access, const KernelData& data, std::span<const Window> locals,
                    const Window& ownCopy) {
  const uint64_t address = access.address;
  if (regionOf(address) == Region::Local) {
    const uint64_t object = objectOf(address);
    return access.fault(Fault::Kind::Local, object < locals.size()
                                                ? placeIn(locals[object], address, nameOfLocal(data, object))
                                                : "an address far outside its local memory");
  }
  if (ownCopy.end != 0)
    return access.fault(Fault::Kind::Private, placeIn(ownCopy, address, "a private variable"));
  if (!isGlobal(address))
    return access.fault(Fault::Kind::Private, "an address outside a private variable");
  if (const Window* constant = data.constantNear(address))
    return access.fault(Fault::Kind::Constant, placeIn(*constant, address, "a read-only constant of the module"));
  return access.fault(Fault::Kind::Global, {}); // the driver knows why
}

} // namespace zesim::kernel

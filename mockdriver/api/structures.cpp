#include "mockdriver/api/structures.h"

#include <fmt/core.h>

namespace zesim::api {
namespace {

constexpr size_t longestChain = 1 << 20;

} // namespace

void requireChain(Machine& machine, const void* next) {
  uintptr_t readablePage = 0;
  for (size_t length = 0; next; ++length, next = static_cast<const ze_base_desc_t*>(next)->pNext) {
    const auto address = reinterpret_cast<uintptr_t>(next);
    const base::Range head = base::rangeAt(next, sizeof(ze_base_desc_t));
    const bool isKnown = readablePage != 0 && base::Range{readablePage, readablePage + host::pageSize}.covers(head);
    const bool isReadable = address % alignof(ze_base_desc_t) == 0 && head.size() == sizeof(ze_base_desc_t) &&
                            (isKnown || host::checkPages(head, host::Permission::Read) == host::PageState::Usable);
    if (!isReadable || length == longestChain)
      machine.refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                     {.rule = Rule::InvalidArgument,
                      .message = isReadable ? "a chain of pNext never ends"
                                            : fmt::format("a pNext is {:#x}, which leads to no structure", address),
                      .hint = "set pNext to null where there is no extension"});
    readablePage = address / host::pageSize * host::pageSize;
  }
}

void checkHead(Machine& machine, Tag tag, uint32_t type, const void* next) {
  if (!tag.name || type == tag.type ||
      (type == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 &&
       std::string_view(tag.name) == tagOf<ze_device_properties_t>.name))
    return requireChain(machine, next);
  machine.report({.rule = Rule::Suspicious,
                  .message = fmt::format("stype is {:#x}, and not {}", type, tag.name),
                  .hint = "set stype and pNext in a query's structure too: a driver follows pNext",
                  .isHousekeeping = true});
}

} // namespace zesim::api

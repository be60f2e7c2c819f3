#include "mockdriver/topology/faults.h"

#include "mockdriver/topology/catalogue.h"
#include "mockdriver/topology/devices.h"
#include "mockdriver/topology/units.h"
#include "support/quoting.h"
#include "support/text.h"

#include <fmt/core.h>

#include <set>

namespace zesim::topology {
namespace {

constexpr std::string_view lostForGood = "LOST_FOR_GOOD";

std::vector<Value> itemsOf(const Value& section, std::string_view key) {
  const auto list = section.find(key);
  return list ? list->items() : std::vector<Value>();
}

CallFault readCallFault(const Value& entry) {
  entry.allowKeys({"function", "nth", "result"});
  const auto nth = entry.find("nth");
  return {entry.require("function").as(functionNamed), nth ? nth->number(1) : 1,
          entry.require("result").as(failureNamed)};
}

LinkFault readLinkFault(const Value& entry, const Devices& devices) {
  entry.allowKeys({"accessor", "owner", "effect"});
  const LinkFault fault{devices.card(entry.require("accessor")), devices.card(entry.require("owner")),
                        static_cast<LinkFault::Behaviour>(entry.require("effect").choice("effect", linkEffectNames()))};
  if (fault.accessor == fault.owner)
    entry.fail(fmt::format("a link from {} to itself", quote(devices.cards()[fault.owner].name)));
  return fault;
}

DeviceFault readDeviceFault(const Value& entry, const Devices& devices) {
  entry.allowKeys({"device", "effect", "after"});
  const auto after = entry.find("after");
  return {devices.card(entry.require("device")),
          static_cast<DeviceFault::Behaviour>(entry.require("effect").choice("effect", deviceEffectNames())),
          after ? after->number() : 0};
}

} // namespace

Faults readFaults(const Value& section, const Devices& devices) {
  section.allowKeys({"calls", "links", "devices"});
  Faults faults;
  std::set<std::tuple<std::string_view, uint64_t, uint64_t>> seen;
  const auto requireFirst = [&](const Value& entry, std::string_view what, uint64_t a, uint64_t b) {
    if (!seen.emplace(what, a, b).second)
      entry.fail(fmt::format("duplicate fault: this {} has one already", what));
  };
  for (const Value& entry : itemsOf(section, "calls")) {
    const CallFault& fault = faults.calls.emplace_back(readCallFault(entry));
    requireFirst(entry, "call", static_cast<uint64_t>(fault.function), fault.nth);
  }
  for (const Value& entry : itemsOf(section, "links")) {
    const LinkFault& fault = faults.links.emplace_back(readLinkFault(entry, devices));
    requireFirst(entry, "link", fault.accessor, fault.owner);
  }
  for (const Value& entry : itemsOf(section, "devices"))
    requireFirst(entry, "device", faults.devices.emplace_back(readDeviceFault(entry, devices)).card, 0);
  return faults;
}

Function functionNamed(std::string_view name) {
  if (const auto function = parseFunction(trim(name)))
    return *function;
  Names names;
  for (size_t i = 0; i < functionCount; ++i)
    names.push_back(functionName(static_cast<Function>(i)));
  throw InputError(unknownName("function", name, names));
}

ze_result_t failureNamed(std::string_view name) {
  std::optional<ze_result_t> result = parseResult(trim(name));
  if (!result) { // perhaps spelt with other separators
    const Names names = {
#define ZESIM_RESULT(name) resultName(name),
#include "ze_results.inc"
#undef ZESIM_RESULT
    };
    result = parseResult(names[chooseWord("result", name, names)]);
  }
  if (result == ZE_RESULT_SUCCESS)
    throw InputError("a fault needs a result other than SUCCESS");
  return result.value();
}

CallFault parseCallFault(std::string_view text) {
  const size_t colon = text.find(':'), equals = text.find('=');
  if (equals == std::string_view::npos || colon > equals)
    throw InputError(fmt::format("expected FUNCTION:N=RESULT, such as zeMemAllocDevice:3=OUT_OF_DEVICE_MEMORY, not {}",
                                 quote(text)));
  const bool losesCards = findWord(trim(text.substr(equals + 1)), {lostForGood}).has_value();
  return {functionNamed(text.substr(0, colon)), parseNumber(text.substr(colon + 1, equals - colon - 1), 1),
          losesCards ? ZE_RESULT_ERROR_DEVICE_LOST : failureNamed(text.substr(equals + 1)), losesCards};
}

void addCallFault(std::vector<CallFault>& faults, std::string_view text) {
  const CallFault fault = parseCallFault(text);
  for (const CallFault& other : faults)
    if (other.hits(fault.function, fault.nth))
      throw InputError("this call has a fault already: " + formatCallFault(other));
  faults.push_back(fault);
}

std::string formatCallFault(const CallFault& fault) {
  return fmt::format("{}:{}={}", functionName(fault.function), fault.nth,
                     fault.losesCards ? lostForGood : resultName(fault.result));
}

} // namespace zesim::topology

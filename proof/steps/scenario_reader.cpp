#include "mockdriver/topology/devices.h"
#include "mockdriver/topology/faults.h"
#include "proof/steps/scenario_file.h"
#include "proof/steps/scope.h"
#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace zesim::proof {
namespace {

using topology::Names;
using topology::quote;
using topology::Value;
using Kind = Scope::Kind;

/// Smaller chunks would make a large copy take minutes.
constexpr uint64_t leastStagingBytes = 256;

uint64_t readSize(const Value& value, uint64_t least, uint64_t most) {
  const uint64_t size = value.bytes();
  if (size < least || size > most)
    value.fail(fmt::format("expected a size from {} to {}, not {}", formatBytes(least), formatBytes(most),
                           quote(value.text())));
  return size;
}

Result readResult(const Value& value) {
  std::string word = topology::canonical(value.text());
  for (const std::string_view prefix : {"urresult", "error"})
    if (word.starts_with(prefix))
      word.erase(0, prefix.size());
  const auto index = topology::findWord(word, resultNames());
  return static_cast<Result>(index ? *index : value.choice("result", resultNames()));
}

class StepReader {
public:
  StepReader(const Value& root, const topology::Topology& machine)
      : devices_(root.require("devices")), machine_(machine) {}

  Step read(const Value& map) {
    Step step{.operation = readOperation(map), .line = {map.line()}};
    if (const auto fault = map.find("fail")) {
      if (std::holds_alternative<Start>(step.operation))
        fault->fail("'start' takes no 'fail'");
      step.fault = fault->as(topology::parseCallFault);
    }
    const auto expect = map.find("expect");
    if (const auto result = expect ? expect->find("result") : std::nullopt)
      step.expect.result = readResult(*result);
    if (step.expect.result.value_or(Result::Success) == Result::Success ||
        std::holds_alternative<ReleaseContext>(step.operation))
      scope_.apply(step.operation);
    if (expect)
      readExpectations(*expect, step);
    return step;
  }

private:
  Operation readOperation(const Value& map) const {
    const auto allow = [&](Names keys) {
      keys.insert(keys.end(), {"do", "fail", "expect"});
      map.allowKeys(keys);
    };
    const std::string_view action = actionNames()[map.require("do").choice("step", actionNames())];
    if (action == "start") {
      allow({"mode", "pooling", "hierarchy", "staging"});
      return readStart(map);
    }
    if (action == "context") {
      allow({"name", "devices"});
      return CreateContext{newName(map), members(map.require("devices"))};
    }
    if (action == "release") {
      allow({"name"});
      return ReleaseContext{existing(map.require("name"), "context", {Kind::Context}).name};
    }
    if (action == "allocate") {
      allow({"name", "device", "size", "context"});
      return Allocate{newName(map), context(map), device(map.require("device")),
                      readSize(map.require("size"), 1, 16384 * GiB)};
    }
    if (action == "buffer") {
      allow({"name", "size", "context"});
      return CreateBuffer{newName(map), context(map), readSize(map.require("size"), 1, maxCheckedBytes)};
    }
    if (action == "free") {
      allow({"name"});
      return Free{existing(map.require("name"), "allocation or buffer", {Kind::Allocation, Kind::Buffer}).name};
    }
    if (action == "copy") {
      allow({"from", "to", "device", "size", "wait"});
      return readCopy(map);
    }
    if (action == "move") {
      allow({"name", "device"});
      return Move{existing(map.require("name"), "buffer", {Kind::Buffer}).name, device(map.require("device"))};
    }
    allow({"accessor", "owner"});
    const PeerPair pair{device(map.require("accessor")), device(map.require("owner"))};
    if (action == "query")
      return Query{pair};
    return action == "enable" ? Operation(Enable{pair}) : Operation(Disable{pair});
  }

  static Start readStart(const Value& map) {
    Start start;
    if (const auto mode = map.find("mode"))
      start.mode = static_cast<Mode>(mode->choice("mode", {"default", "restricted"}));
    if (const auto pooling = map.find("pooling"))
      start.pooling = pooling->boolean();
    if (const auto hierarchy = map.find("hierarchy"))
      start.flat = hierarchy->choice("hierarchy", {"composite", "flat"}) == 1;
    if (const auto staging = map.find("staging"))
      start.stagingBytes = readSize(*staging, leastStagingBytes, maxCheckedBytes);
    return start;
  }

  Copy readCopy(const Value& map) const {
    const Scope::Entry& from = existing(map.require("from"), "allocation", {Kind::Allocation});
    const Scope::Entry& to = existing(map.require("to"), "allocation", {Kind::Allocation});
    if (&from == &to)
      map.fail("a copy needs two different allocations");
    if (from.context != to.context)
      map.fail(fmt::format("{} and {} are in different contexts", quote(from.name), quote(to.name)));
    const uint64_t most = std::min({from.size, to.size, maxCheckedBytes});
    const auto size = map.find("size"), wait = map.find("wait");
    return {from.name, to.name, device(map.require("device")), size ? readSize(*size, 1, most) : most,
            !wait || wait->boolean()};
  }

  void readExpectations(const Value& map, Step& step) const {
    map.allowKeys({"result", "access", "atomics", "resident", "calls"});
    const auto answer = [&](std::string_view key) -> std::optional<int> {
      const auto value = map.find(key);
      if (value && !std::holds_alternative<Query>(step.operation))
        value->fail(fmt::format("only a query has {}", quote(key)));
      return value ? std::optional<int>(value->boolean() ? 1 : 0) : std::nullopt;
    };
    step.expect.access = answer("access");
    step.expect.atomics = answer("atomics");
    if (const auto resident = map.find("resident"))
      for (const auto& [name, peers] : resident->entries())
        step.expect.resident.push_back(
            {existing(name, "allocation", {Kind::Allocation}).name, devices_.endpoints(peers)});
    if (const auto calls = map.find("calls"))
      for (const auto& [function, count] : calls->entries())
        step.expect.calls.push_back({function.as(topology::functionNamed), count.number()});
    // An empty `expect` still demands the default result.
    if (step.expect == Expectations{})
      step.expect.result = Result::Success;
  }

  Device listed(const Value& where, Device device) const {
    const topology::Card& card = machine_.cards[device.card];
    if (scope_.start().flat && card.properties.tiles > 1 && !device.tile)
      where.fail(fmt::format("under a flat hierarchy {} is no device; name a tile, such as {}", quote(card.name),
                             quote(card.name + ".0")));
    return device;
  }

  Device device(const Value& name) const { return listed(name, devices_.endpoint(name)); }

  std::vector<Device> members(const Value& names) const {
    std::vector<Device> devices = devices_.endpoints(names);
    if (devices.empty())
      names.fail("a context needs at least one device");
    for (const Device& member : devices)
      listed(names, member);
    return devices;
  }

  /// Names match as map keys do, because `resident` has them as keys.
  const Scope::Entry* named(const Value& value) const {
    const std::string name = topology::canonical(value.text());
    if (name.empty())
      value.fail("a name cannot be empty");
    for (const Kind kind : {Kind::Context, Kind::Allocation, Kind::Buffer})
      for (const Scope::Entry* entry : scope_.all(kind))
        if (topology::canonical(entry->name) == name)
          return entry;
    return nullptr;
  }

  std::string newName(const Value& map) const {
    const Value value = map.require("name");
    if (named(value))
      value.fail(fmt::format("the name {} is in use", quote(value.text())));
    return std::string(trim(value.text()));
  }

  const Scope::Entry& existing(const Value& name, std::string_view what, std::initializer_list<Kind> kinds) const {
    const Scope::Entry* entry = named(name);
    if (entry && std::ranges::count(kinds, entry->kind) == 1)
      return *entry;
    Names names;
    for (const Kind kind : kinds)
      for (const Scope::Entry* candidate : scope_.all(kind))
        names.push_back(candidate->name);
    name.fail(names.empty() ? fmt::format("unknown {} {}; there is none at this step", what, quote(name.text()))
                            : topology::unknownName(what, name.text(), names));
  }

  std::string context(const Value& map) const {
    if (const auto name = map.find("context"))
      return existing(*name, "context", {Kind::Context}).name;
    const auto contexts = scope_.all(Kind::Context);
    if (contexts.size() != 1)
      map.fail(contexts.empty() ? "there is no context at this step; make one with {do: context, ...}"
                                : "there are several contexts at this step; choose one with 'context'");
    return contexts.front()->name;
  }

  topology::Devices devices_;
  const topology::Topology& machine_;
  Scope scope_;
};

} // namespace

const std::vector<std::string_view>& actionNames() {
  static const Names names = {"start",  "context", "release", "allocate", "buffer", "free",
                              "enable", "disable", "query",   "copy",     "move"};
  return names;
}

Scenario parseScenario(std::string_view text, const std::string& file) {
  const Value root = Value::parse(text, file);
  Scenario scenario{topology::read(root)};
  const Value steps = root.require("steps");
  StepReader reader(root, scenario.machine);
  for (const Value& step : steps.items())
    scenario.steps.push_back(reader.read(step));
  if (scenario.steps.empty())
    steps.fail("a scenario needs at least one step");
  return scenario;
}

} // namespace zesim::proof

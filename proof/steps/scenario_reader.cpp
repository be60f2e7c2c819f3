#include "mockdriver/topology/faults.h"
#include "proof/steps/name_reader.h"
#include "proof/steps/scenario_file.h"
#include "support/quoting.h"
#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace zesim::proof {
namespace {

using topology::Names;
using topology::Value;
using Kind = Scope::Kind;

// These keep a step to a second or so.
constexpr uint64_t leastStagingBytes = 256;
constexpr uint64_t mostLaunchedBytes = 64 * KiB;
constexpr uint64_t mostRows = 4096;
constexpr uint64_t mostPatternBytes = 1024;
constexpr uint64_t mostThreads = 64, mostRounds = 10'000, mostStepsOfThreads = 200'000;

uint64_t readSize(const Value& value, uint64_t least, uint64_t most) {
  // No unit can change what 0 means.
  const uint64_t size = value.isScalar() && trim(value.text()) == "0" ? 0 : value.bytes();
  if (size < least || size > most)
    value.fail(fmt::format("expected a size from {} to {}, not {}", formatBytes(least), formatBytes(most),
                           quote(value.text())));
  return size;
}

uint64_t sizeOr(const Value& map, std::string_view key, uint64_t least, uint64_t most, uint64_t otherwise) {
  const auto value = map.find(key);
  return value ? readSize(*value, least, most) : otherwise;
}

uint64_t countOr(const Value& map, std::string_view key, uint64_t most, uint64_t otherwise) {
  const auto value = map.find(key);
  return value ? value->number(1, most) : otherwise;
}

bool booleanOr(const Value& map, std::string_view key, bool otherwise) {
  const auto value = map.find(key);
  return value ? value->boolean() : otherwise;
}

size_t choiceOrFirst(const Value& map, std::string_view key, const Names& names) {
  const auto value = map.find(key);
  return value ? value->choice(key, names) : 0;
}

uint64_t roomIn(const Scope::Entry& allocation) {
  return std::min(allocation.size, maxCheckedBytes);
}

/// The most that one row can take up, where there are to be `rows` in the allocation.
uint64_t roomForRow(const Value& map, const Scope::Entry& allocation, uint64_t rows) {
  if (rows > roomIn(allocation))
    map.fail(fmt::format("{} has no room for {} rows", quote(allocation.name), rows));
  return roomIn(allocation) / rows;
}

uint64_t readPitch(const Value& map, std::string_view key, const Scope::Entry& allocation, Region region) {
  if (region.rows > 1)
    return sizeOr(map, key, region.width, roomForRow(map, allocation, region.rows), region.width);
  if (const auto pitch = map.find(key))
    pitch->fail(fmt::format("{} needs 'rows' of 2 or more", quote(key)));
  return 0;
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
  StepReader(const topology::Devices& devices, const topology::Topology& machine, Scope scope = {})
      : devices_(devices), machine_(machine), scope_(std::move(scope)), names_(devices, machine, scope_) {}

  Step read(const Value& map) {
    Step step{.operation = readOperation(map), .line = {map.line()}};
    if (const auto fault = map.find("fail")) {
      if (as<Start>(step.operation) || as<Threads>(step.operation))
        fault->fail(fmt::format("{} takes no 'fail'", quote(actionNames()[step.operation.index()])));
      step.fault = fault->as(topology::parseCallFault);
      if (step.fault->losesCards)
        fault->fail("a step can fail one call only; use DEVICE_LOST");
    }
    const auto expect = map.find("expect");
    if (const auto result = expect ? expect->find("result") : std::nullopt)
      step.expect.result = readResult(*result);
    if (step.expect.result.value_or(Result::Success) == Result::Success || as<ReleaseContext>(step.operation))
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
    const auto allowForCommand = [&](Names keys) {
      keys.insert(keys.end(), {"queue", "after", "event", "wait"});
      allow(std::move(keys));
    };
    const std::string_view action = actionNames()[map.require("do").choice("step", actionNames())];
    if (action == "start") {
      allow({"mode", "pooling", "hierarchy", "staging"});
      return readStart(map);
    }
    if (action == "context") {
      allow({"name", "devices"});
      return CreateContext{newName(map), names_.members(map.require("devices"))};
    }
    if (action == "release") {
      allow({"name"});
      return ReleaseContext{names_.existing(map.require("name"), "context", {Kind::Context}).name};
    }
    if (action == "allocate") {
      allow({"name", "kind", "device", "size", "context", "async"});
      return readAllocate(map);
    }
    if (action == "buffer") {
      allow({"name", "size", "context"});
      return CreateBuffer{newName(map), names_.context(map), readSize(map.require("size"), 1, maxCheckedBytes)};
    }
    if (action == "queue") {
      allow({"name", "device", "in_order", "context"});
      return CreateQueue{newName(map), names_.context(map), device(map), booleanOr(map, "in_order", true)};
    }
    if (action == "free") {
      allow({"name"});
      return Free{names_
                      .existing(map.require("name"), "allocation, buffer or event",
                                {Kind::Allocation, Kind::Buffer, Kind::Event})
                      .name};
    }
    if (action == "copy") {
      allowForCommand({"from", "to", "device", "size", "rows", "from_pitch", "to_pitch", "graph"});
      return submitted(map, readCopy(map));
    }
    if (action == "fill") {
      allowForCommand({"to", "device", "size", "pattern", "rows", "pitch", "graph"});
      return submitted(map, readFill(map));
    }
    if (action == "launch") {
      allowForCommand({"from", "to", "device", "size", "pointers", "graph"});
      return submitted(map, readLaunch(map));
    }
    if (action == "barrier") {
      allowForCommand({});
      map.require("queue");
      return submitted(map, Barrier{});
    }
    if (action == "move" || action == "read") {
      allow({"name", "device"});
      return action == "move" ? Operation(Move{readUse(map)}) : Operation(Read{readUse(map)});
    }
    if (action == "write") {
      allow({"name", "device", "offset", "size"});
      return Write{readPart(map)};
    }
    if (action == "map") {
      allow({"name", "device", "offset", "size", "write"});
      return Map{readPart(map), booleanOr(map, "write", false)};
    }
    if (action == "threads") {
      allow({"count", "repeat", "steps"});
      return readThreads(map);
    }
    allow({"accessor", "owner"});
    const PeerPair pair{names_.device(map.require("accessor")), names_.device(map.require("owner"))};
    if (action == "query")
      return Query{pair};
    return action == "enable" ? Operation(Enable{pair}) : Operation(Disable{pair});
  }

  std::string newName(const Value& map) const { return names_.fresh(map.require("name")); }
  Device device(const Value& map) const { return names_.device(map.require("device")); }
  const Scope::Entry& allocation(const Value& name) const {
    return names_.existing(name, "allocation", {Kind::Allocation});
  }

  static Start readStart(const Value& map) {
    Start start{.mode = static_cast<Mode>(choiceOrFirst(map, "mode", {"default", "restricted"})),
                .pooling = booleanOr(map, "pooling", true),
                .flat = choiceOrFirst(map, "hierarchy", {"composite", "flat"}) == 1};
    if (const auto staging = map.find("staging"))
      start.stagingBytes = readSize(*staging, leastStagingBytes, maxCheckedBytes);
    return start;
  }

  Allocate readAllocate(const Value& map) const {
    const auto kind = static_cast<MemoryKind>(choiceOrFirst(map, "kind", {"device", "host", "shared"}));
    if (const auto owner = map.find("device"); owner && kind == MemoryKind::Host)
      owner->fail("host memory belongs to no device");
    const bool async = booleanOr(map, "async", false);
    if (async && kind != MemoryKind::Device)
      map.require("async").fail("only device memory can be 'async'");
    return {newName(map),
            names_.context(map),
            kind == MemoryKind::Host ? Device{} : device(map),
            readSize(map.require("size"), 1, 16384 * GiB),
            kind,
            async};
  }

  Copy readCopy(const Value& map) const {
    const Scope::Entry &from = allocation(map.require("from")), &to = allocation(map.require("to"));
    Copy copy{.from = from.name, .to = to.name, .rows = countOr(map, "rows", mostRows, 1)};
    const uint64_t most = std::min(roomForRow(map, from, copy.rows), roomForRow(map, to, copy.rows));
    copy.size = copy.rows > 1 ? readSize(map.require("size"), 1, most) : sizeOr(map, "size", 1, most, most);
    copy.fromPitch = readPitch(map, "from_pitch", from, copy.source());
    copy.toPitch = readPitch(map, "to_pitch", to, copy.target());
    return copy;
  }

  Fill readFill(const Value& map) const {
    const Scope::Entry& to = allocation(map.require("to"));
    Fill fill{.to = to.name, .rows = countOr(map, "rows", mostRows, 1)};
    const uint64_t most = roomForRow(map, to, fill.rows);
    fill.pattern = sizeOr(map, "pattern", 1, std::min(most, mostPatternBytes), 1);
    fill.size = fill.rows > 1 ? readSize(map.require("size"), 1, most)
                              : sizeOr(map, "size", 1, most, most - most % fill.pattern);
    fill.pitch = readPitch(map, "pitch", to, fill.target());
    if (fill.size % fill.pattern != 0)
      map.fail("the size of a fill must be a multiple of its pattern's");
    if (fill.rows > 1 && !std::has_single_bit(fill.pattern))
      map.fail("the pattern of a fill with rows must have a size that is a power of two");
    return fill;
  }

  Launch readLaunch(const Value& map) const {
    const Scope::Entry &from = allocation(map.require("from")), &to = allocation(map.require("to"));
    const uint64_t most = std::min({from.size, to.size, mostLaunchedBytes});
    return {from.name,
            to.name,
            {},
            sizeOr(map, "size", 1, most, most),
            choiceOrFirst(map, "pointers", {"direct", "stored"}) == 1};
  }

  /// Adds the keys that all commands have.
  Operation submitted(const Value& map, Operation command) const {
    Submission& on = *submissionOf(command);
    if (const auto name = map.find("queue")) {
      if (const auto other = map.find("device"))
        other->fail("a command takes a 'device' or a 'queue', not both");
      const Scope::Entry& queue = names_.existing(*name, "queue", {Kind::Queue});
      on = {.device = queue.devices.front(), .queue = queue.name};
    } else {
      on.device = device(map);
    }
    if (const auto after = map.find("after"))
      for (const Value& event : after->oneOrMore())
        on.after.push_back(names_.existing(event, "event", {Kind::Event}).name);
    if (const auto event = map.find("event"))
      on.event = names_.fresh(*event);
    on.wait = booleanOr(map, "wait", waitsByDefault(command));
    on.graph = booleanOr(map, "graph", false);
    if (on.graph && targetOf(command).region.rows > 1)
      map.require("graph").fail("a graph takes no command with several rows");

    if (const std::string_view from = sourceOf(command).name; !from.empty() && from == targetOf(command).name)
      map.fail(fmt::format("a {} needs two different allocations", actionNames()[command.index()]));
    requireOneContext(map, command);
    return command;
  }

  void requireOneContext(const Value& map, const Operation& operation) const {
    const std::vector<std::string_view> used = namesUsedBy(operation);
    for (const std::string_view name : used)
      if (scope_.at(name).context != scope_.at(used.front()).context)
        map.fail(fmt::format("{} and {} are in different contexts", quote(used.front()), quote(name)));
  }

  BufferUse readUse(const Value& map) const {
    return {names_.existing(map.require("name"), "buffer", {Kind::Buffer}).name, device(map)};
  }

  BufferPart readPart(const Value& map) const {
    const BufferUse use = readUse(map);
    const uint64_t whole = scope_.at(use.name).size, offset = sizeOr(map, "offset", 0, whole - 1, 0);
    return {use, offset, sizeOr(map, "size", 1, whole - offset, whole - offset)};
  }

  Threads readThreads(const Value& map) const {
    Threads threads{countOr(map, "count", mostThreads, 2), countOr(map, "repeat", mostRounds, 1)};
    const Value steps = map.require("steps");
    StepReader reader(devices_, machine_, scope_.sharedWithThreads());
    for (const Value& inner : steps.items()) {
      // Their outcome would depend on the order of the threads.
      const Value action = inner.require("do");
      if (topology::findWord(action.text(), {"start", "context", "release", "queue", "enable", "disable", "threads"}))
        action.fail(fmt::format("{} cannot be a step of threads", quote(action.text())));
      for (const std::string_view key : {"fail", "expect"})
        if (const auto value = inner.find(key))
          value->fail(fmt::format("a step of threads takes no {}", quote(key)));
      threads.steps.push_back(reader.read(inner));
      if (!nameMadeBy(threads.steps.back().operation).empty())
        names_.fresh(inner.require(submissionOf(threads.steps.back().operation) ? "event" : "name"));
    }
    if (threads.steps.empty())
      steps.fail("threads need at least one step");
    const Operation whole = threads;
    requireOneContext(map, whole);
    if (threads.count * threads.repeat * threads.steps.size() > mostStepsOfThreads)
      map.fail(fmt::format("the threads would perform more than {} steps in all", mostStepsOfThreads));
    return threads;
  }

  void readExpectations(const Value& map, Step& step) const {
    map.allowKeys({"result", "access", "atomics", "resident", "calls"});
    const auto answer = [&](std::string_view key) -> std::optional<int> {
      const auto value = map.find(key);
      if (value && !as<Query>(step.operation))
        value->fail(fmt::format("only a query has {}", quote(key)));
      return value ? std::optional<int>(value->boolean() ? 1 : 0) : std::nullopt;
    };
    step.expect.access = answer("access");
    step.expect.atomics = answer("atomics");
    if (const auto resident = map.find("resident")) {
      for (const auto& [name, peers] : resident->entries()) {
        const Scope::Entry& memory = allocation(name);
        if (memory.memory != MemoryKind::Device)
          name.fail(fmt::format("'resident' is about device memory, which {} is not", quote(memory.name)));
        step.expect.resident.push_back({memory.name, devices_.endpoints(peers)});
      }
    }
    if (const auto calls = map.find("calls"))
      for (const auto& [function, count] : calls->entries())
        step.expect.calls.push_back({function.as(topology::functionNamed), count.number()});
    // An empty `expect` still demands the default result.
    if (step.expect == Expectations{})
      step.expect.result = Result::Success;
  }

  const topology::Devices& devices_;
  const topology::Topology& machine_;
  Scope scope_;
  NameReader names_;
};

} // namespace

Scenario parseScenario(std::string_view text, const std::string& file) {
  const Value root = Value::parse(text, file);
  Scenario scenario{topology::read(root)};
  const Value steps = root.require("steps");
  const topology::Devices devices(root.require("devices"));
  StepReader reader(devices, scenario.machine);
  for (const Value& step : steps.items())
    scenario.steps.push_back(reader.read(step));
  if (scenario.steps.empty())
    steps.fail("a scenario needs at least one step");
  return scenario;
}

} // namespace zesim::proof

#include "mockdriver/topology/catalogue.h"
#include "mockdriver/topology/faults.h"
#include "mockdriver/topology/writer.h"
#include "proof/steps/scenario_file.h"
#include "support/text.h"

#include <fmt/ranges.h>

namespace zesim::proof {
namespace {

using topology::yamlScalar;

/// A YAML map on one line.
class Fields {
public:
  explicit Fields(const topology::Topology& machine) : machine_(machine) {}

  Fields& raw(std::string_view key, std::string_view yaml) {
    text_ += fmt::format("{}{}: {}", text_.empty() ? "" : ", ", key, yaml);
    return *this;
  }
  Fields& name(std::string_view key, std::string_view value) { return raw(key, yamlScalar(value)); }
  Fields& size(std::string_view key, uint64_t bytes) { return raw(key, formatBytes(bytes)); }
  Fields& device(std::string_view key, const Device& value) { return name(key, endpointName(machine_, value)); }
  Fields& names(std::string_view key, const std::vector<std::string>& values) {
    std::vector<std::string> scalars;
    scalars.reserve(values.size());
    for (const std::string& value : values)
      scalars.push_back(yamlScalar(value));
    return raw(key, fmt::format("[{}]", fmt::join(scalars, ", ")));
  }
  Fields& devices(std::string_view key, const std::vector<Device>& values) {
    std::vector<std::string> list;
    list.reserve(values.size());
    for (const Device& value : values)
      list.push_back(endpointName(machine_, value));
    return names(key, list);
  }
  Fields& place(const Submission& on) {
    return on.queue.empty() ? device("device", on.device) : name("queue", on.queue);
  }
  Fields& use(const BufferUse& step) { return name("name", step.name).device("device", step.device); }
  Fields& part(const BufferPart& step) { return use(step).size("offset", step.offset).size("size", step.size); }
  Fields& number(std::string_view key, uint64_t value) { return raw(key, std::to_string(value)); }
  /// Leaves out an empty map.
  Fields& map(std::string_view key, const Fields& inner) {
    return inner.text_.empty() ? *this : raw(key, inner.text());
  }

  std::string text() const { return "{" + text_ + "}"; }

private:
  const topology::Topology& machine_;
  std::string text_;
};

void addOperation(Fields& out, const topology::Topology& machine, const Operation& operation) {
  out.raw("do", actionNames()[operation.index()]);
  std::visit(Overloaded{
                 [&](const Start& step) {
                   out.raw("mode", step.mode == Mode::Restricted ? "restricted" : "default");
                   if (!step.pooling)
                     out.raw("pooling", "false");
                   if (step.flat)
                     out.raw("hierarchy", "flat");
                   if (step.stagingBytes)
                     out.size("staging", *step.stagingBytes);
                 },
                 [&](const CreateContext& step) { out.name("name", step.name).devices("devices", step.devices); },
                 [&](const ReleaseContext& step) { out.name("name", step.name); },
                 [&](const Allocate& step) {
                   out.name("name", step.name).name("context", step.context);
                   if (step.kind != MemoryKind::Device)
                     out.raw("kind", step.kind == MemoryKind::Host ? "host" : "shared");
                   if (step.kind != MemoryKind::Host)
                     out.device("device", step.device);
                   out.size("size", step.size);
                   if (step.async)
                     out.raw("async", "true");
                 },
                 [&](const CreateBuffer& step) {
                   out.name("name", step.name).name("context", step.context).size("size", step.size);
                 },
                 [&](const Free& step) { out.name("name", step.name); },
                 [&](const PeerPair& step) { out.device("accessor", step.accessor).device("owner", step.owner); },
                 [&](const CreateQueue& step) {
                   out.name("name", step.name).name("context", step.context).device("device", step.device);
                   if (!step.inOrder)
                     out.raw("in_order", "false");
                 },
                 [&](const Copy& step) {
                   out.name("from", step.from).name("to", step.to).place(step.on).size("size", step.size);
                   if (step.rows > 1)
                     out.number("rows", step.rows).size("from_pitch", step.fromPitch).size("to_pitch", step.toPitch);
                 },
                 [&](const Fill& step) {
                   out.name("to", step.to).place(step.on).size("size", step.size);
                   if (step.pattern > 1)
                     out.size("pattern", step.pattern);
                   if (step.rows > 1)
                     out.number("rows", step.rows).size("pitch", step.pitch);
                 },
                 [&](const Launch& step) {
                   out.name("from", step.from).name("to", step.to).place(step.on).size("size", step.size);
                   if (step.stored)
                     out.raw("pointers", "stored");
                 },
                 [&](const Barrier& step) { out.place(step.on); },
                 [&](const BufferUse& step) { out.use(step); },
                 [&](const Write& step) { out.part(step); },
                 [&](const Map& step) {
                   out.part(step);
                   if (step.write)
                     out.raw("write", "true");
                 },
                 [&](const Threads& step) {
                   std::string list;
                   for (const Step& inner : step.steps)
                     list += (list.empty() ? "\n      " : ",\n      ") + writeStep(machine, inner);
                   out.number("count", step.count).number("repeat", step.repeat).raw("steps", "[" + list + "]");
                 },
             },
             operation);
  if (const Submission* on = submissionOf(operation)) {
    if (!on->after.empty())
      out.names("after", on->after);
    if (!on->event.empty())
      out.name("event", on->event);
    if (on->graph)
      out.raw("graph", "true");
    if (on->wait != waitsByDefault(operation))
      out.raw("wait", on->wait ? "true" : "false");
  }
}

Fields expectations(const topology::Topology& machine, const Expectations& expect) {
  Fields out(machine), resident(machine), calls(machine);
  if (expect.result)
    out.raw("result", nameOf(*expect.result));
  if (expect.access)
    out.raw("access", std::to_string(*expect.access));
  if (expect.atomics)
    out.raw("atomics", std::to_string(*expect.atomics));
  for (const Expectations::Residency& residency : expect.resident)
    resident.devices(yamlScalar(residency.allocation), residency.peers);
  for (const Expectations::Calls& count : expect.calls)
    calls.raw(functionName(count.function), std::to_string(count.count));
  return out.map("resident", resident).map("calls", calls);
}

} // namespace

std::string writeStep(const topology::Topology& machine, const Step& step) {
  Fields out(machine);
  addOperation(out, machine, step.operation);
  if (step.fault)
    out.name("fail", topology::formatCallFault(*step.fault));
  return out.map("expect", expectations(machine, step.expect)).text();
}

std::string writeScenario(const Scenario& scenario, const std::string& comment) {
  std::string text = topology::write(scenario.machine, {.header = comment}) + "steps:\n";
  for (const Step& step : scenario.steps)
    text += "  - " + writeStep(scenario.machine, step) + "\n";
  return text;
}

} // namespace zesim::proof

#include "mockdriver/topology/catalogue.h"
#include "mockdriver/topology/faults.h"
#include "mockdriver/topology/writer.h"
#include "proof/steps/scenario_file.h"
#include "support/text.h"

#include <fmt/core.h>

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
  Fields& devices(std::string_view key, const std::vector<Device>& values) {
    std::string list;
    for (const Device& value : values)
      list += (list.empty() ? "" : ", ") + yamlScalar(endpointName(machine_, value));
    return raw(key, "[" + list + "]");
  }
  /// Leaves out an empty map.
  Fields& map(std::string_view key, const Fields& inner) {
    return inner.text_.empty() ? *this : raw(key, inner.text());
  }

  std::string text() const { return "{" + text_ + "}"; }

private:
  const topology::Topology& machine_;
  std::string text_;
};

void addOperation(Fields& out, const Operation& operation) {
  out.raw("do", actionNames()[operation.index()]);
  std::visit(
      Overloaded{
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
            out.device("device", step.device).size("size", step.size);
          },
          [&](const CreateBuffer& step) {
            out.name("name", step.name).name("context", step.context).size("size", step.size);
          },
          [&](const Free& step) { out.name("name", step.name); },
          [&](const PeerPair& step) { out.device("accessor", step.accessor).device("owner", step.owner); },
          [&](const Copy& step) {
            out.name("from", step.from).name("to", step.to).device("device", step.device).size("size", step.size);
            if (!step.wait)
              out.raw("wait", "false");
          },
          [&](const Move& step) { out.name("name", step.name).device("device", step.device); },
      },
      operation);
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
  addOperation(out, step.operation);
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

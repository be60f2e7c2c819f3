#include "mockdriver/api/graph_dot.h"

#include "mockdriver/model/kernels/launch.h"
#include "support/quoting.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

namespace zesim::api {
namespace {

using model::Graph;

std::string describeArgument(const kernel::Parameter& parameter, const model::KernelSettings& settings) {
  constexpr std::string_view kinds[] = {"value", "pointer", "local memory", "image", "sampler"};
  static_assert(std::size(kinds) == static_cast<size_t>(kernel::Parameter::Kind::Sampler) + 1);
  const std::span bytes = std::span(settings.arguments).subspan(parameter.offset, parameter.size);
  const std::vector<std::byte> highFirst(bytes.rbegin(), bytes.rend());
  return fmt::format("{} 0x{:02x}", kinds[static_cast<size_t>(parameter.kind)], fmt::join(highFirst, ""));
}

std::string describe(const model::RecordedCommand& command, bool detailed) {
  std::string text(command.name());
  if (const model::LaunchedKernel* launch = launchedBy(command.operation.get())) {
    text += " " + launch->kernel->info().readableName;
    if (!detailed)
      return text;
    text += fmt::format("\n{} groups of {}", fmt::join(launch->shape.groupCount, " x "),
                        fmt::join(launch->settings.groupSize, " x "));
    for (const kernel::Parameter& parameter : launch->kernel->info().parameters)
      text += "\n" + describeArgument(parameter, launch->settings);
  } else if (detailed && command.operation) {
    for (const model::Operand& operand : command.operation->operands)
      text += fmt::format("\n{}: {} at {:#x}", operand.role, formatBytes(operand.bounds.size()), operand.bounds.begin);
  }
  return text;
}

} // namespace

std::string dotOf(const Graph& graph, bool detailed) {
  std::vector<std::string> boxes(graph.branches().size());
  std::vector<std::optional<size_t>> previous(boxes.size());
  std::unordered_map<const model::Object*, size_t> signallers;
  std::string arrows;
  for (size_t i = 0; i < graph.nodes().size(); ++i) {
    const auto& [branch, command] = graph.nodes()[i];
    boxes[branch] += fmt::format("    n{} [label={}]\n", i, dotString(describe(command, detailed)));
    if (const std::optional<size_t> before = std::exchange(previous[branch], i))
      arrows += fmt::format("  n{} -> n{}\n", *before, i);
    for (const model::EventUse& wait : command.waits)
      if (const auto signaller = signallers.find(wait.event.get()); signaller != signallers.end())
        arrows += fmt::format("  n{} -> n{} [style=dashed, label=\"{}\"]\n", signaller->second, i, wait.event->name());
    if (command.signal)
      signallers[command.signal.event.get()] = i;
  }

  std::string text = fmt::format("digraph \"{}\" {{\n  node [shape=box]\n", graph.name());
  for (size_t i = 0; i < boxes.size(); ++i)
    text += fmt::format("  subgraph cluster_{} {{\n    label=\"{}\"\n{}  }}\n", i, graph.branches()[i].list->name(),
                        boxes[i]);
  return text + arrows + "}\n";
}

} // namespace zesim::api

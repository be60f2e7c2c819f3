#include "tests/oracle/program.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace zesim::oracle {
namespace {

std::string eventName(size_t event) {
  return fmt::format("{}{}", isCounterBased(event) ? "counter" : "event", event);
}

std::string text(Address address) {
  return fmt::format("{} + {}", buffers[address.buffer].name, address.offset);
}

std::string text(Pages pages) {
  return fmt::format("{} pages {}..{}", buffers[pages.buffer].name, pages.first, pages.first + pages.count - 1);
}

std::string text(const Append& step) {
  constexpr std::array verbs{"copy",    "fill", "kernel", "hiddenKernel", "atomicKernel",
                             "barrier", "wait", "signal", "reset"};
  const Command& command = step.command;
  std::string line = fmt::format("{}.{}", lists[step.list].name, verbs[static_cast<size_t>(command.kind)]);
  if (command.writes())
    line += fmt::format("(to {}{}, {} bytes, {} {})", text(command.to),
                        command.hasSource() ? ", from " + text(command.from) : "", command.size,
                        command.kind == Command::Kind::Copy ? "rows" : "value",
                        command.kind == Command::Kind::Copy ? command.rows : command.value);
  for (const size_t event : command.waits)
    line += " after " + eventName(event);
  return command.event ? line + " -> " + eventName(*command.event) : line;
}

std::string text(const Execute& step) {
  std::vector<std::string_view> arguments;
  for (const size_t list : step.lists)
    arguments.emplace_back(lists[list].name);
  if (step.withFence)
    arguments.emplace_back("fence");
  return fmt::format("{}.execute({})", lists[lists[step.lists[0]].queue].name, fmt::join(arguments, ", "));
}

std::string text(const Renew& step) {
  const List& list = lists[step.list];
  return fmt::format("{}({})", list.kind == List::Kind::Regular ? "reset" : "destroyAndCreate", list.name);
}

std::string text(const Await& step) {
  return fmt::format("{}({}{})", step.polls ? "poll" : "synchronize",
                     step.what == Await::What::Event ? eventName(step.index) : lists[step.index].name,
                     step.what == Await::What::Fence ? ".fence" : "");
}

std::string text(const HostSignal& step) {
  return fmt::format("hostSignal({})", eventName(step.event));
}

std::string text(const HostReset& step) {
  return fmt::format("hostReset({})", eventName(step.event));
}

std::string text(const DestroyEvent& step) {
  return fmt::format("destroy({})", eventName(step.event));
}

std::string text(const HostWrite& step) {
  return fmt::format("memset({}, {} bytes, value {})", text(step.to), step.size, step.value);
}

std::string text(const HostRead& step) {
  return fmt::format("read({}, {} bytes)", text(step.from), step.size);
}

std::string text(const Free& step) {
  constexpr std::array verbs{"free", "blockingFree", "deferredFree"};
  const Buffer& buffer = buffers[step.buffer];
  return fmt::format("{}({})", buffer.aliasOf ? "closeIpcHandle" : verbs[static_cast<size_t>(step.policy)],
                     buffer.name);
}

std::string text(const OpenAlias& step) {
  const Buffer& alias = buffers[step.buffer];
  return fmt::format("{} = openIpcHandle({})", alias.name, buffers[*alias.aliasOf].name);
}

std::string text(const Map& step) {
  return fmt::format("map({}, {} from page {})", text(step.pages), step.physical == 0 ? "onCard0" : "onHost",
                     step.physicalPage);
}

std::string text(const Unmap& step) {
  return fmt::format("unmap({})", text(step.pages));
}

std::string text(const SetAccess& step) {
  return fmt::format("setAccess({}, readWrite)", text(step.pages));
}

} // namespace

std::string describe(const Step& step) {
  return std::visit([](const auto& call) { return text(call); }, step);
}

} // namespace zesim::oracle

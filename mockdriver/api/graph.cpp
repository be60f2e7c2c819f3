// Graphs, under their names in specification 1.17 and the older ones that are looked up.

#include "mockdriver/api/arguments.h"
#include "mockdriver/api/graph_dot.h"
#include "mockdriver/model/work/executable_graph.h"

#include <fmt/core.h>

#include <cerrno>
#include <fstream>
#include <system_error>
#include <utility>

// Intel's driver has these and no header does; the declarations only give their types.
ze_result_t zeGraphCreateExp(ze_context_handle_t, ze_graph_handle_t*, void*);
ze_result_t zeCommandListEndGraphCaptureExp(ze_command_list_handle_t, ze_graph_handle_t*, void*);
ze_result_t zeCommandListInstantiateGraphExp(ze_graph_handle_t, ze_executable_graph_handle_t*, void*);
ze_result_t zeCommandListIsGraphCaptureEnabledExp(ze_command_list_handle_t);
ze_result_t zeGraphIsEmptyExp(ze_graph_handle_t);
using GraphIdFunction = ze_result_t(ze_graph_handle_t, uint64_t*); // newer headers declare zeGraphGetIdExt

namespace zesim::api {
namespace {

using model::CommandList;
using model::ExecutableGraph;
using model::Graph;

void requireNoExtension(Machine& machine, const void* next) {
  if (next)
    refuseArgument(machine, ZE_RESULT_ERROR_INVALID_ARGUMENT, "pNext is not null");
}

ze_result_t answerTo(bool isTrue) {
  return isTrue ? ZE_RESULT_QUERY_TRUE : ZE_RESULT_QUERY_FALSE;
}

void zeGraphCreateExt(Machine& machine, ze_context_handle_t handle, const void* next, ze_graph_handle_t* out) {
  auto& context = machine.get<model::Context>(handle);
  requireNoExtension(machine, next);
  ze_graph_handle_t& graph = required(machine, out, "phGraph");
  graph = machine.handles.add(std::make_shared<Graph>(machine, context)).as<ze_graph_handle_t>();
}

void zeCommandListBeginGraphCaptureExt(Machine& machine, ze_command_list_handle_t handle, const void* next) {
  CommandList& list = machine.get<CommandList>(handle);
  requireNoExtension(machine, next);
  auto graph = std::make_shared<Graph>(machine, *list.context);
  graph->begin(list);
  graph->isKnownToProgram = false;
  machine.handles.add(std::move(graph));
}

void zeCommandListBeginCaptureIntoGraphExt(Machine& machine, ze_command_list_handle_t list, ze_graph_handle_t graph,
                                           const void* next) {
  requireNoExtension(machine, next);
  machine.get<Graph>(graph).begin(machine.get<CommandList>(list));
}

ze_result_t zeCommandListIsGraphCaptureEnabledExt(Machine& machine, ze_command_list_handle_t list) {
  return answerTo(machine.get<CommandList>(list).capture != nullptr);
}

ze_result_t zeCommandListGetGraphExt(Machine& machine, ze_command_list_handle_t list, ze_graph_handle_t* out) {
  const auto* graph = static_cast<const Graph*>(machine.get<CommandList>(list).capture);
  required(machine, out, "phGraph") = graph ? graph->as<ze_graph_handle_t>() : nullptr;
  return graph ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_COMMAND_LIST_NOT_CAPTURING;
}

void zeCommandListEndGraphCaptureExt(Machine& machine, ze_command_list_handle_t handle, const void* next,
                                     ze_graph_handle_t* out) {
  const CommandList& list = machine.get<CommandList>(handle);
  requireNoExtension(machine, next);
  auto* graph = static_cast<Graph*>(list.capture);
  if (!graph)
    machine.refuse(ZE_RESULT_ERROR_COMMAND_LIST_NOT_CAPTURING,
                   {.rule = Rule::InvalidState, .message = list.name() + " is not being captured", .object = &list});
  if (out || !graph->isKnownToProgram)
    required(machine, out, "phGraph") = graph->as<ze_graph_handle_t>();
  graph->end(list);
}

void zeGraphGetPrimaryCommandListExt(Machine& machine, ze_graph_handle_t handle, ze_command_list_handle_t* out) {
  const Graph& graph = machine.get<Graph>(handle);
  if (graph.branches().empty())
    machine.refuse(
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        {.rule = Rule::InvalidState, .message = "no capture has begun into " + graph.name(), .object = &graph});
  required(machine, out, "phCommandList") = graph.branches().front().list->as<ze_command_list_handle_t>();
}

void zeGraphSetDestructionCallbackExt(Machine& machine, ze_graph_handle_t handle,
                                      zex_mem_graph_free_callback_fn_t callback, void* data, const void* next) {
  Graph& graph = machine.get<Graph>(handle);
  if (!callback)
    refuseNull(machine, "pfnCallback");
  requireNoExtension(machine, next);
  graph.destructionCallbacks.emplace_back([=] { callback(data); });
}

ze_result_t zeGraphIsEmptyExt(Machine& machine, ze_graph_handle_t handle) {
  const Graph& graph = machine.get<Graph>(handle);
  return graph.unjoinedFork() ? ZE_RESULT_ERROR_INVALID_GRAPH : answerTo(graph.nodes().empty());
}

void zeGraphGetIdExt(Machine& machine, ze_graph_handle_t graph, uint64_t* id) {
  required(machine, id, "pGraphId") = machine.get<Graph>(graph).serial;
}

void zeGraphDumpContentsExt(Machine& machine, ze_graph_handle_t handle, const char* path, const void* next) {
  const Graph& graph = machine.get<Graph>(handle);
  requirePointer(machine, path, "filePath");
  requireChain(machine, next);
  constexpr uint32_t olderType = 0x00030031;
  const auto* desc = static_cast<const ze_record_replay_graph_ext_dump_desc_t*>(next);
  if (desc && typeOf(*desc) != ZE_STRUCTURE_TYPE_RECORD_REPLAY_GRAPH_EXT_DUMP_DESC && typeOf(*desc) != olderType)
    refuseUnsupported(machine, "this pNext");
  uint32_t mode = 0; // Intel's driver has two more, which add nodes for events
  if (desc)
    std::memcpy(&mode, &desc->mode, sizeof mode);
  requireAtMost(machine, mode, 3, "mode");
  std::ofstream file(path);
  if (!(file << dotOf(graph, (mode & ZE_RECORD_REPLAY_GRAPH_EXT_DUMP_MODE_SIMPLE) == 0) << std::flush))
    refuseArgument(machine, ZE_RESULT_ERROR_UNKNOWN,
                   fmt::format("cannot write {}: {}", path, std::generic_category().message(errno)));
}

void zeGraphDestroyExt(Machine& machine, ze_graph_handle_t handle) {
  Graph& graph = machine.get<Graph>(handle);
  const std::vector<std::function<void()>> callbacks = std::exchange(graph.destructionCallbacks, {});
  graph.destroy();
  machine.lock.without([&] {
    for (const std::function<void()>& callback : callbacks)
      callback();
  });
}

void zeGraphInstantiateExt(Machine& machine, ze_graph_handle_t handle, const void* next,
                           ze_executable_graph_handle_t* out) {
  Graph& graph = machine.get<Graph>(handle);
  requireNoExtension(machine, next);
  ze_executable_graph_handle_t& executable = required(machine, out, "phExecutableGraph");
  executable = ExecutableGraph::instantiate(machine.scheduler, graph).as<ze_executable_graph_handle_t>();
}

ze_result_t zeCommandListAppendGraphExt(Machine& machine, ze_command_list_handle_t handle,
                                        ze_executable_graph_handle_t graph, const void* next, ze_event_handle_t signal,
                                        uint32_t waitCount, ze_event_handle_t* waits) {
  CommandList& list = machine.get<CommandList>(handle);
  requireNoExtension(machine, next);
  return machine.get<ExecutableGraph>(graph).appendTo(list, eventsOf(machine, signal, waitCount, waits));
}

void zeExecutableGraphGetSourceGraphExt(Machine& machine, ze_executable_graph_handle_t graph, ze_graph_handle_t* out) {
  required(machine, out, "phSourceGraph") = machine.get<ExecutableGraph>(graph).source->as<ze_graph_handle_t>();
}

void zeExecutableGraphDestroyExt(Machine& machine, ze_executable_graph_handle_t graph) {
  machine.get<ExecutableGraph>(graph).destroy();
}

// These older functions have pNext last, or other result codes. The rest differ only in name.

void zeGraphCreateExp(Machine& machine, ze_context_handle_t context, ze_graph_handle_t* out, void* next) {
  zeGraphCreateExt(machine, context, next, out);
}

void zeCommandListEndGraphCaptureExp(Machine& machine, ze_command_list_handle_t list, ze_graph_handle_t* out,
                                     void* next) {
  zeCommandListEndGraphCaptureExt(machine, list, next, out);
}

void zeCommandListInstantiateGraphExp(Machine& machine, ze_graph_handle_t graph, ze_executable_graph_handle_t* out,
                                      void* next) {
  zeGraphInstantiateExt(machine, graph, next, out);
}

ze_result_t olderAnswer(ze_result_t answer) {
  constexpr uint32_t isTrue = 0x7fff0000, isFalse = 0x7fff0001, invalidGraph = 0x7fff0002;
  return static_cast<ze_result_t>(answer == ZE_RESULT_QUERY_TRUE    ? isTrue
                                  : answer == ZE_RESULT_QUERY_FALSE ? isFalse
                                                                    : invalidGraph);
}

ze_result_t zeCommandListIsGraphCaptureEnabledExp(Machine& machine, ze_command_list_handle_t list) {
  return olderAnswer(zeCommandListIsGraphCaptureEnabledExt(machine, list));
}

ze_result_t zeGraphIsEmptyExp(Machine& machine, ze_graph_handle_t graph) {
  return olderAnswer(zeGraphIsEmptyExt(machine, graph));
}

} // namespace

void addGraphEntries(EntryTable& table) {
  ZESIM_ENTRY(zeGraphCreateExt);
  ZESIM_ENTRY(zeCommandListBeginGraphCaptureExt);
  ZESIM_ENTRY(zeCommandListBeginCaptureIntoGraphExt);
  ZESIM_ENTRY(zeCommandListIsGraphCaptureEnabledExt);
  ZESIM_ENTRY(zeCommandListGetGraphExt);
  ZESIM_ENTRY(zeCommandListEndGraphCaptureExt);
  ZESIM_ENTRY(zeGraphGetPrimaryCommandListExt);
  ZESIM_ENTRY(zeGraphSetDestructionCallbackExt);
  ZESIM_ENTRY(zeGraphIsEmptyExt);
  ZESIM_ENTRY(zeGraphDumpContentsExt);
  ZESIM_ENTRY(zeGraphDestroyExt);
  ZESIM_ENTRY(zeGraphInstantiateExt);
  ZESIM_ENTRY(zeCommandListAppendGraphExt);
  ZESIM_ENTRY(zeExecutableGraphGetSourceGraphExt);
  ZESIM_ENTRY(zeExecutableGraphDestroyExt);
  ZESIM_ENTRY(zeGraphCreateExp);
  ZESIM_ENTRY(zeCommandListEndGraphCaptureExp);
  ZESIM_ENTRY(zeCommandListInstantiateGraphExp);
  ZESIM_ENTRY(zeCommandListIsGraphCaptureEnabledExp);
  ZESIM_ENTRY(zeGraphIsEmptyExp);
  addEntry<Function::zeGraphGetIdExt, zeGraphGetIdExt>(table, static_cast<GraphIdFunction*>(nullptr));
}

} // namespace zesim::api

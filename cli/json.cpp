#include "cli/json.h"

#include "cli/launch.h"
#include "cli/output.h"
#include "mockdriver/topology/catalogue.h"
#include "mockdriver/topology/properties.h"
#include "mockdriver/topology/units.h"
#include "support/text.h"

#include <nlohmann/json.hpp>

namespace zesim::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json findingJson(const report::Finding& finding) {
  Json notes = Json::array();
  for (const report::Note& note : finding.notes)
    notes.push_back({{"label", note.label}, {"text", note.text}});
  return {{"rule", ruleName(finding.rule)},
          {"severity", severityName(severityOf(finding.rule))},
          {"message", finding.message},
          {"count", finding.count},
          {"notes", notes},
          {"functions", finding.functions}};
}

Json runJson(const Run& run) {
  Json findings = Json::array(), calls = Json::object();
  for (const report::Finding& finding : run.record.findings)
    findings.push_back(findingJson(finding));
  for (const auto& [function, count] : run.record.calls)
    calls[std::string(functionName(function))] = count;
  return {{"topology", run.machine},
          {"exit_code", run.process.exitCode},
          {"timed_out", run.process.timedOut},
          {"errors", run.ownErrors},
          {"findings", findings},
          {"calls", calls}};
}

/// Writes events as it goes: a trace can hold millions.
class TraceWriter {
public:
  explicit TraceWriter(OutputFile& file) : file_(file) {}

  void addProcess(const report::ProcessRecord& process, const std::string& label) {
    label_ = label;
    devices_.clear();
    engines_.clear();
    std::unordered_map<uint64_t, const report::TraceSlice*> slices;
    for (const report::TraceSlice& slice : process.slices)
      slices[slice.id] = &slice;
    for (const report::TraceSlice& slice : process.slices) {
      emit(onTrack(slice, {{"ph", "X"},
                           {"name", slice.name},
                           {"dur", microseconds(slice.durationNs)},
                           {"args", {{"detail", slice.detail}}}}));
      for (const uint64_t id : slice.waitedFor)
        if (const auto earlier = slices.find(id); earlier != slices.end())
          addArrow(*earlier->second, slice);
    }
    for (const report::MemorySample& sample : process.memory)
      emit({{"ph", "C"},
            {"name", "memory"},
            {"pid", deviceId(sample.device)},
            {"ts", microseconds(sample.timeNs)},
            {"args", {{"bytes", sample.bytesInUse}}}});
  }

private:
  static double microseconds(uint64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1000; }

  void emit(const Json& event) {
    file_.write(first_ ? "\n" : ",\n");
    file_.write(dump(event));
    first_ = false;
  }

  /// Each end binds to the slice that holds its time.
  void addArrow(const report::TraceSlice& from, const report::TraceSlice& to) {
    ++arrows_;
    emit(onTrack(from, {{"ph", "s"}, {"name", "wait"}, {"id", arrows_}}));
    emit(onTrack(to, {{"ph", "f"}, {"name", "wait"}, {"id", arrows_}, {"bp", "e"}}));
  }

  uint64_t deviceId(const std::string& device) {
    uint64_t& id = devices_[device];
    if (id == 0) {
      id = ++tracks_;
      emit({{"ph", "M"}, {"name", "process_name"}, {"pid", id}, {"args", {{"name", device + label_}}}});
    }
    return id;
  }

  Json onTrack(const report::TraceSlice& slice, Json event) {
    const uint64_t device = deviceId(slice.device);
    uint64_t& engine = engines_[{device, slice.engine}];
    if (engine == 0) {
      engine = ++tracks_;
      emit(
          {{"ph", "M"}, {"name", "thread_name"}, {"pid", device}, {"tid", engine}, {"args", {{"name", slice.engine}}}});
    }
    event.update({{"cat", "command"}, {"pid", device}, {"tid", engine}, {"ts", microseconds(slice.startNs)}});
    return event;
  }

  OutputFile& file_;
  bool first_ = true;
  uint64_t tracks_ = 0, arrows_ = 0;
  std::string label_; ///< tells this process's devices from those of others
  std::map<std::string, uint64_t> devices_;
  std::map<std::pair<uint64_t, std::string>, uint64_t> engines_;
};

Json cardJson(const topology::Card& card) {
  Json json = {{"name", card.name}, {"model", card.model}, {"driver", card.driver}};
  for (const topology::PropertyKey& key : topology::propertyKeys()) {
    // Numbers, truth values and lists are spelt alike in YAML and JSON; the rest are strings.
    const std::string text = key.write(card.properties);
    json[std::string(key.name)] = Json::accept(text) ? Json::parse(text) : Json(text);
  }
  json["product_name"] = card.properties.productName;
  return json;
}

Json faultsJson(const topology::Topology& machine) {
  Json calls = Json::array(), links = Json::array(), devices = Json::array();
  for (const topology::CallFault& fault : machine.faults.calls)
    calls.push_back(
        {{"function", functionName(fault.function)}, {"nth", fault.nth}, {"result", resultName(fault.result)}});
  for (const topology::LinkFault& fault : machine.faults.links)
    links.push_back({{"accessor", machine.cards[fault.accessor].name},
                     {"owner", machine.cards[fault.owner].name},
                     {"effect", topology::linkEffectNames()[static_cast<size_t>(fault.behaviour)]}});
  for (const topology::DeviceFault& fault : machine.faults.devices)
    devices.push_back({{"device", machine.cards[fault.card].name},
                       {"effect", topology::deviceEffectNames()[static_cast<size_t>(fault.behaviour)]},
                       {"after", fault.after}});
  return {{"calls", calls}, {"links", links}, {"devices", devices}};
}

} // namespace

std::string reportJson(const std::vector<Run>& runs) {
  Json list = Json::array();
  for (const Run& run : runs)
    list.push_back(runJson(run));
  return dump({{"version", 1}, {"runs", list}}, 2) + "\n";
}

void writeTrace(OutputFile& file, const std::vector<Run>& runs) {
  file.write(R"({"displayTimeUnit": "ns", "traceEvents": [)");
  TraceWriter writer(file);
  for (const Run& run : runs) {
    for (const report::ProcessRecord& process : run.record.processes) {
      const bool alone = runs.size() == 1 && run.record.processes.size() == 1;
      writer.addProcess(process, alone ? "" : " (" + process.program + " on " + run.machine + ")");
    }
  }
  file.write("\n]}\n");
}

std::string topologyJson(const topology::Topology& machine) {
  Json devices = Json::array(), links = Json::array();
  for (const topology::Card& card : machine.cards)
    devices.push_back(cardJson(card));
  for (const topology::Link& link : machine.links)
    links.push_back({{"accessor", endpointName(machine, link.accessor)},
                     {"owner", endpointName(machine, link.owner)},
                     {"kind", topology::linkKindNames()[static_cast<size_t>(link.kind)]},
                     {"atomics", link.atomics},
                     {"bandwidth", topology::formatBandwidth(link.bandwidth)},
                     {"latency", topology::formatDuration(link.latencyNs)}});
  Json quirks = {{"symmetric_peer_cache", machine.quirks.symmetricPeerCache},
                 {"deferred_backing", machine.quirks.deferredBacking}};
  if (machine.quirks.peerResidencyBudget)
    quirks["peer_residency_budget"] = formatBytes(*machine.quirks.peerResidencyBudget);
  const Json json = {
      {"version", 1}, {"devices", devices}, {"links", links}, {"quirks", quirks}, {"faults", faultsJson(machine)}};
  return dump(json, 2) + "\n";
}

std::string validUtf8(std::string_view bytes) {
  return Json::parse(dump(Json(bytes))).get<std::string>();
}

} // namespace zesim::cli

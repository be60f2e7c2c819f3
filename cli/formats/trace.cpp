#include "cli/formats/trace.h"

#include "cli/formats/json.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <unordered_map>

namespace zesim::cli {
namespace {

/// Writes events as it goes: a trace can hold millions.
class TraceWriter {
public:
  explicit TraceWriter(OutputFile& file) : file_(file) {}

  /// Its processes share a group of tracks for each device. `label` tells these from those of other machines.
  void addMachine(const std::vector<const report::ProcessRecord*>& processes, const std::string& label) {
    label_ = label;
    devices_.clear();
    for (const report::ProcessRecord* process : processes) {
      owner_ = processes.size() == 1 ? "" : " of " + process->process.describe();
      addProcess(*process);
    }
  }

private:
  void addProcess(const report::ProcessRecord& process) {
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
            {"name", "memory" + owner_},
            {"pid", deviceId(sample.device)},
            {"ts", microseconds(sample.timeNs)},
            {"args", {{"bytes", sample.bytesInUse}}}});
  }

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
      emit({{"ph", "M"},
            {"name", "thread_name"},
            {"pid", device},
            {"tid", engine},
            {"args", {{"name", slice.engine + owner_}}}});
    }
    event.update({{"cat", "command"}, {"pid", device}, {"tid", engine}, {"ts", microseconds(slice.startNs)}});
    return event;
  }

  OutputFile& file_;
  bool first_ = true;
  uint64_t tracks_ = 0, arrows_ = 0;
  std::string label_;
  std::string owner_; ///< tells this process's tracks from those of the others on its machine
  std::map<std::string, uint64_t> devices_;
  std::map<std::pair<uint64_t, std::string>, uint64_t> engines_;
};

} // namespace

void writeTrace(OutputFile& file, const std::vector<Run>& runs) {
  file.write(R"({"displayTimeUnit": "ns", "traceEvents": [)");
  TraceWriter writer(file);
  for (const Run& run : runs) {
    std::map<std::string, std::vector<const report::ProcessRecord*>> machines;
    for (const report::ProcessRecord& process : run.record.processes)
      machines[process.machine].push_back(&process);
    for (auto& [name, processes] : machines) {
      std::ranges::sort(processes, {}, &report::ProcessRecord::process);
      const host::Process& first = processes[0]->process;
      const std::string user = machines.size() == 1 ? first.program : first.describe();
      writer.addMachine(processes,
                        runs.size() == 1 && machines.size() == 1 ? "" : " (" + user + " on " + run.machine + ")");
    }
  }
  file.write("\n]}\n");
}

} // namespace zesim::cli

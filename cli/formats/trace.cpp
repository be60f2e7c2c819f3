#include "cli/formats/trace.h"

#include "cli/formats/json.h"

#include <nlohmann/json.hpp>

namespace zesim::cli {
namespace {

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

} // namespace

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

} // namespace zesim::cli

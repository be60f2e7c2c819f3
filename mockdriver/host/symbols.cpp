#include "mockdriver/host/symbols.h"

#include "mockdriver/host/fork.h"
#include "mockdriver/host/module_index.h"
#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <mutex>
#include <unordered_map>

namespace zesim::host {
namespace {

struct Frame : SourcePlace {
  std::string module;
  uint64_t offset = 0;
};

bool startsWithAny(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

bool isLoader(const Frame& frame) {
  return startsWithAny(frame.module, {"libze_loader", "libze_validation_layer", "libze_tracing_layer", "libze_sim."});
}

bool isSystem(const Frame& frame) {
  return startsWithAny(frame.module, {"libc.so", "libstdc++", "libgcc_s", "ld-linux", "libasan", "libtsan"}) ||
         startsWithAny(frame.module, {"libc-2.", "libpthread-2.", "libdl-2.", "ld-2."}) || // glibc before 2.34
         startsWithAny(frame.function, {"std::", "__gnu_cxx::", "__asan_", "__interceptor_", "___interceptor_"}) ||
         frame.function == "_start" || frame.file.find("/include/c++/") != std::string::npos;
}

bool isRuntime(const Frame& frame) {
  return startsWithAny(frame.module, {"libur_", "libsycl", "libumf", "libmpi.so", "libmpi_abi", "libmpifort",
                                      "libmpicxx", "libccl.so"}) ||
         frame.function.starts_with("sycl::") || frame.file.find("/include/sycl/") != std::string::npos;
}

/// A function of a runtime that programs, or SYCL, call.
bool isEntry(const Frame& frame) {
  return frame.module.starts_with("libur_") ? frame.function.starts_with("ur")
                                            : startsWithAny(frame.function, {"MPI_", "PMPI_"});
}

std::string describe(const Frame& frame) {
  const std::string where = frame.line != 0 ? fmt::format("{}:{}", baseName(frame.file), frame.line)
                                            : fmt::format("{}+{:#x}", frame.module, frame.offset);
  return frame.function.empty() ? where : fmt::format("{} ({})", frame.function, where);
}

/// Unlike its description, this tells files of one name in different folders apart.
std::string keyOf(const Frame& frame) {
  return describe(frame) + std::filesystem::path(frame.file).lexically_normal().parent_path().string();
}

void addOnce(std::vector<std::string>& list, std::string item) {
  if (std::ranges::find(list, item) == list.end())
    list.push_back(std::move(item));
}

class Symbols {
public:
  /// `mappings` is the file that lists those of the process.
  explicit Symbols(std::string mappings) : mappings_(std::move(mappings)) {}
  ~Symbols() { dwfl_end(session_); }
  Symbols(const Symbols&) = delete;
  Symbols& operator=(const Symbols&) = delete;

  Location locate(const Stack& stack) {
    Location location{.place = "an unknown place"};
    const Frame *own = nullptr, *innermost = nullptr, *entry = nullptr;
    for (const uintptr_t address : stack.frames)
      for (const Frame& frame : framesAt(address)) {
        location.isIntelSycl |= innermost && innermost->module.starts_with("libur_adapter_level_zero") &&
                                frame.module.starts_with("libsycl");
        if (!frame.function.empty())
          location.functions.push_back(frame.function);
        if (own && !isSystem(frame) && !isRuntime(frame))
          addOnce(location.callers, describe(frame));
        if (frame.line != 0 && !isSystem(frame) && !isRuntime(frame))
          addOnce(location.sources, fmt::format("{}:{}", frame.file, frame.line));
        if (own || isSystem(frame))
          continue;
        if (!isRuntime(frame))
          own = &frame;
        else if (isEntry(frame))
          entry = &frame;
        innermost = innermost ? innermost : &frame;
      }

    if (innermost) {
      location.place = describe(own ? *own : *innermost);
      location.placeKey = keyOf(own ? *own : *innermost);
      // A runtime makes many calls for one of the program's, each a cause of its own.
      location.key = innermost == own ? location.placeKey : location.placeKey + describe(*innermost);
    }
    if (innermost && innermost != own)
      location.runtime = entry ? fmt::format("{} in {}", entry->function, innermost->module) : innermost->module;
    return location;
  }

  std::mutex mutex;
  std::unordered_map<const Stack*, Location> locations;

private:
  const std::vector<Frame>& framesAt(uintptr_t returnAddress) {
    const auto [entry, isNew] = frames_.try_emplace(returnAddress);
    const Dwarf_Addr address = returnAddress - 1; // inside the call instruction
    if (Dwfl_Module* module = isNew ? moduleAt(address) : nullptr) {
      Dwarf_Addr start = 0;
      const char* path = dwfl_module_info(module, nullptr, &start, nullptr, nullptr, nullptr, nullptr, nullptr);
      const Frame frame{{}, std::string(baseName(path)), address - start};
      if (!isLoader(frame) && !isSystem(frame))
        for (SourcePlace& place : indexes_.try_emplace(module, module).first->second.placesAt(address))
          entry->second.push_back({std::move(place), frame.module, frame.offset});
    }
    return entry->second;
  }

  Dwfl_Module* moduleAt(Dwarf_Addr address) {
    if (Dwfl_Module* module = findModule(address))
      return module;
    // The library may have been loaded since the last look. After setuid, libdw's own way of looking is refused.
    const std::unique_ptr<FILE, int (*)(FILE*)> mappings(std::fopen(mappings_.c_str(), "re"), std::fclose);
    if (!mappings)
      return nullptr;
    dwfl_report_begin(session_);
    dwfl_linux_proc_maps_report(session_, mappings.get());
    const auto unloaded = [](Dwfl_Module* module, void*, const char*, Dwarf_Addr, void* symbols) {
      static_cast<Symbols*>(symbols)->indexes_.erase(module);
      return 0;
    };
    dwfl_report_end(session_, unloaded, this);
    return findModule(address);
  }

  Dwfl_Module* findModule(Dwarf_Addr address) const {
    Dwfl_Module* module = dwfl_addrmodule(session_, address);
    Dwarf_Addr start = 0, end = 0;
    dwfl_module_info(module, nullptr, &start, &end, nullptr, nullptr, nullptr, nullptr);
    return address >= start && address < end ? module : nullptr;
  }

  // The standard search for debug files would also ask the servers in DEBUGINFOD_URLS, and stall the program meanwhile.
  static constexpr Dwfl_Callbacks callbacks{.find_elf = dwfl_linux_proc_find_elf,
                                            .find_debuginfo = dwfl_build_id_find_debuginfo};
  const std::string mappings_;
  Dwfl* session_ = dwfl_begin(&callbacks);
  std::unordered_map<uintptr_t, std::vector<Frame>> frames_;
  std::unordered_map<Dwfl_Module*, ModuleIndex> indexes_;
};

/// Never destroyed: leaks are reported after the static destructors.
Symbols& symbols() {
  static constexpr ForkHandlers handlers{[] { symbols().mutex.lock(); }, [](bool) { symbols().mutex.unlock(); }};
  static Symbols* const instance = [] {
    onFork(ForkStage::Symbols, handlers);
    return new Symbols("/proc/thread-self/maps"); // a main thread that has exited shows no mappings
  }();
  return *instance;
}

} // namespace

Location locate(const Stack& stack) {
  const std::lock_guard lock(symbols().mutex);
  return symbols().locate(stack);
}

Location locateIn(uint64_t pid, const Stack& stack) {
  return Symbols(fmt::format("/proc/{}/maps", pid)).locate(stack);
}

const Location& locateOnce(const Stack* stack) {
  const std::lock_guard lock(symbols().mutex);
  const auto [entry, isNew] = symbols().locations.try_emplace(stack);
  if (isNew)
    entry->second = symbols().locate(stack ? *stack : Stack());
  return entry->second;
}

} // namespace zesim::host

#include "mockdriver/host/symbols.h"

#include "mockdriver/host/fork.h"
#include "mockdriver/host/function_names.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <mutex>
#include <unordered_map>

namespace zesim::host {
namespace {

struct Frame {
  std::string function, file, module;
  uint64_t line = 0, offset = 0;
};

std::string_view baseName(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

std::string nameOf(Dwarf_Die& function) {
  Dwarf_Attribute attribute;
  const char* linkageName = dwarf_formstring(dwarf_attr_integrate(&function, DW_AT_linkage_name, &attribute));
  return functionNameOf(linkageName ? linkageName : dwarf_diename(&function));
}

uint64_t numberOf(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &value);
  return value;
}

/// Collects the inlined calls around an address, outermost first. False if nothing below `parent` holds the address.
bool findInlinedCalls(Dwarf_Die& parent, Dwarf_Addr address, std::vector<Dwarf_Die>& calls) {
  Dwarf_Die child;
  for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    if (dwarf_haspc(&child, address) == 1) {
      if (tag == DW_TAG_inlined_subroutine)
        calls.push_back(child);
      findInlinedCalls(child, address, calls);
      return true;
    }
    if (tag == DW_TAG_namespace && findInlinedCalls(child, address, calls))
      return true;
  }
  return false;
}

/// Splits a frame into one for each inlined call, innermost first, with source lines.
std::vector<Frame> withDebugInformation(Frame frame, Dwfl_Module* module, Dwarf_Addr address) {
  Dwarf_Addr bias = 0;
  // Units are searched one by one, because clang writes no index of their addresses.
  Dwarf_Die* unit = nullptr;
  while ((unit = dwfl_module_nextcu(module, unit, &bias)) && dwarf_haspc(unit, address - bias) != 1) {
  }
  Dwarf_Line* line = unit ? dwarf_getsrc_die(unit, address - bias) : nullptr;
  Dwarf_Files* files = nullptr;
  if (!line || dwarf_getsrcfiles(unit, &files, nullptr) != 0)
    return {frame};

  const auto text = [](const char* string) { return string ? string : ""; };
  int number = 0;
  dwarf_lineno(line, &number);
  frame.file = text(dwarf_linesrc(line, nullptr, nullptr));
  frame.line = static_cast<uint64_t>(number);

  std::vector<Dwarf_Die> calls;
  findInlinedCalls(*unit, address - bias, calls);
  std::vector<Frame> frames;
  for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
    frames.push_back(frame);
    frames.back().function = nameOf(*call);
    frame.file = text(dwarf_filesrc(files, numberOf(*call, DW_AT_call_file), nullptr, nullptr));
    frame.line = numberOf(*call, DW_AT_call_line);
  }
  frames.push_back(frame);
  return frames;
}

bool startsWithAny(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

bool isLoader(const Frame& frame) {
  return startsWithAny(frame.module, {"libze_loader", "libze_validation_layer", "libze_tracing_layer", "libze_sim."});
}

bool isSystem(const Frame& frame) {
  return startsWithAny(frame.module, {"libc.so", "libstdc++", "libgcc_s", "ld-linux", "libasan", "libtsan"}) ||
         startsWithAny(frame.function, {"std::", "__gnu_cxx::", "__asan_", "__interceptor_", "___interceptor_"}) ||
         frame.function == "_start" || frame.file.find("/include/c++/") != std::string::npos;
}

bool isRuntime(const Frame& frame) {
  return startsWithAny(frame.module, {"libur_", "libsycl", "libumf", "libmpi.so", "libmpi_abi", "libmpifort", "libmpicxx",
                                      "libccl.so"}) ||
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

void addOnce(std::vector<std::string>& list, std::string item) {
  if (std::ranges::find(list, item) == list.end())
    list.push_back(std::move(item));
}

class Symbols {
public:
  Location locate(const Stack& stack) {
    Location location{.place = "an unknown place"};
    const Frame *own = nullptr, *innermost = nullptr, *entry = nullptr;
    for (const uintptr_t address : stack.frames)
      for (const Frame& frame : framesAt(address)) {
        if (frame.module.empty() || isLoader(frame))
          continue;
        if (!frame.function.empty())
          location.functions.push_back(frame.function);
        if (own && !isSystem(frame) && !isRuntime(frame))
          addOnce(location.callers, describe(frame));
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
      // A runtime makes many calls for one of the program's, each a cause of its own.
      location.key = innermost == own ? location.place : location.place + describe(*innermost);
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
      Frame frame{.module = std::string(baseName(path)), .offset = address - start};
      if (!isLoader(frame) && !isSystem(frame)) {
        GElf_Off offset = 0;
        GElf_Sym symbol{};
        const char* name = dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
        frame.function = functionNameOf(offset < symbol.st_size ? name : nullptr);
        entry->second = withDebugInformation(std::move(frame), module, address);
      }
    }
    return entry->second;
  }

  Dwfl_Module* moduleAt(Dwarf_Addr address) {
    if (Dwfl_Module* module = findModule(address))
      return module;
    // The library may have been loaded since the last look.
    // The main thread may have exited, and then shows no mappings. After setuid, libdw's own way is refused.
    const std::unique_ptr<FILE, int (*)(FILE*)> mappings(std::fopen("/proc/thread-self/maps", "re"), std::fclose);
    if (!mappings)
      return nullptr;
    dwfl_report_begin(session_);
    dwfl_linux_proc_maps_report(session_, mappings.get());
    dwfl_report_end(session_, nullptr, nullptr);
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
  Dwfl* session_ = dwfl_begin(&callbacks);
  std::unordered_map<uintptr_t, std::vector<Frame>> frames_;
};

/// Never destroyed: leaks are reported after the static destructors.
Symbols& symbols() {
  static constexpr ForkHandlers handlers{[] { symbols().mutex.lock(); }, [](bool) { symbols().mutex.unlock(); }};
  static Symbols* const instance = [] {
    onFork(ForkStage::Symbols, handlers);
    return new Symbols;
  }();
  return *instance;
}

} // namespace

Location locate(const Stack& stack) {
  const std::lock_guard lock(symbols().mutex);
  return symbols().locate(stack);
}

const Location& locateOnce(const Stack* stack) {
  const std::lock_guard lock(symbols().mutex);
  const auto [entry, isNew] = symbols().locations.try_emplace(stack);
  if (isNew)
    entry->second = symbols().locate(stack ? *stack : Stack());
  return entry->second;
}

} // namespace zesim::host

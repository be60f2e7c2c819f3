#include "mockdriver/model/kernels/module.h"

#include "mockdriver/host/fork.h"
#include "mockdriver/host/system.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <set>

namespace zesim::model {
namespace {

std::mutex loading;                       ///< a fork waits for it, so that no child has half a library
const kernel::Library* library = nullptr; ///< guarded by `loading`

void beforeFork() {
  loading.lock();
  if (library)
    library->beforeFork();
}

void afterFork(bool inChild) {
  if (library)
    library->afterFork(inChild);
  loading.unlock();
}

const kernel::Library& loadLibrary() try {
  const std::lock_guard lock(loading);
  if (!library)
    library = reinterpret_cast<decltype(&zesimKernelLibrary)>(
        host::loadSymbol("libze_sim_kernel.so", "zesimKernelLibrary"))();
  return *library;
} catch (const std::runtime_error& error) {
  throw kernel::BuildError(
      kernel::BuildError::Kind::Unsupported,
      fmt::format("this build of zesim cannot run kernels (./dev build adds them): {}", error.what()));
}

} // namespace

const kernel::Library& kernelLibrary(Core& core) {
  static constexpr host::ForkHandlers handlers{beforeFork, afterFork};
  onFork(host::ForkStage::Kernels, handlers); // with the machine's lock, so before any fork has passed that stage
  return *core.lock.without([] { return &loadLibrary(); });
}

kernel::Target targetOf(const Core& core, const Device& device) {
  const topology::Properties& properties = device.properties();
  kernel::Target target{.fp64 = properties.fp64,
                        .subGroupSizes = properties.subGroupSizes,
                        .defaultSubGroupSize = properties.defaultSubGroupSize,
                        .narrowShuffles = properties.narrowShuffles,
                        .matrixColumns = properties.matrixColumns,
                        .images = properties.images,
                        .localBytes = properties.localMemory,
                        .cacheDirectory = core.options.kernelCacheDirectory};
  if (const uint32_t asked = core.options.subGroupSize; std::ranges::count(properties.subGroupSizes, asked) != 0) {
    target.defaultSubGroupSize = asked;
    target.narrowShuffles = false;
  } else if (asked != 0) {
    core.report({.rule = Rule::Suspicious,
                 .message = fmt::format("--sub-group-size has no effect on {}, which does not offer sub-groups of {}",
                                        device.name(), asked)});
  }
  return target;
}

kernel::Checks checksOf(const Core& core) {
  return kernel::Checks()
      .with(kernel::Check::AtomicAlignment)
      .with(kernel::Check::Footprint, core.options.kernelRaces || core.options.strict)
      .with(kernel::Check::Strict, core.options.strict);
}

void reportBuildError(const Core& core, const kernel::BuildError& error) {
  // Libraries offer machine code to learn whether the driver takes it. One that cannot do without fails by itself.
  if (error.kind() == kernel::BuildError::Kind::MachineCode)
    return core.report({.rule = Rule::Unsupported, .message = error.what()});
  // They also compile small programs to learn what the compiler has, and the log is theirs to show.
  if (const std::string_view log = error.what(); error.kind() == kernel::BuildError::Kind::Source) {
    const size_t start = log.rfind('\n', log.find("error")) + 1;
    return core.report({.rule = Rule::Suspicious,
                        .message = "the module's OpenCL C does not compile",
                        .notes = {{"log", std::string(log.substr(start, log.find('\n', start) - start))}}});
  }
  const bool unsupported = error.kind() == kernel::BuildError::Kind::Unsupported;
  const bool malformed = error.kind() == kernel::BuildError::Kind::Invalid;
  core.report({.rule = unsupported ? Rule::KernelUnsupported : Rule::InvalidArgument,
               .message = fmt::format("{}{}", malformed ? "the module is not valid: " : "", error.what())});
}

Module::Module(Memory& memory, Context& context, Device& device, std::unique_ptr<kernel::Module> code)
    : ContextObject(context), device(device), code(std::move(code)), memory_(memory) {
  std::vector<kernel::Window> windows;
  try {
    for (const kernel::Variable& variable : this->code->variables()) {
      const Allocation& allocation = addVariable(variable.size, variable.alignment);
      for (const std::string& name : variable.names)
        variablesByName_.try_emplace(name, &allocation);
      const Range range = allocation.range;
      windows.push_back({range.begin, range.end, reinterpret_cast<uintptr_t>(allocation.backing) - range.begin});
    }
  } catch (...) {
    freeVariables();
    throw;
  }
  this->code->place(windows);
}

const Allocation& Module::addVariable(uint64_t size, uint64_t alignment) {
  Allocation& allocation = memory_.allocate(
      {*context, ZE_MEMORY_TYPE_DEVICE, &device, std::max<uint64_t>(size, 1), alignment}, origins::moduleVariable);
  variables_.push_back(allocation.shared_from_this());
  host::discardPages(allocation.backing, base::roundUp(allocation.range.size(), host::pageSize));
  allocation.storage->mayHoldData = true;
  allocation.storage->back();
  return allocation;
}

void* Module::functionPointer(const std::string& name) {
  const std::optional<uint64_t> id = code->functionId(name);
  if (!id)
    return nullptr;
  const Allocation*& word = functions_[*id];
  if (!word) {
    word = &addVariable(sizeof *id, sizeof *id);
    std::memcpy(word->backing, &*id, sizeof *id);
  }
  return word->pointer();
}

void Module::freeVariables() {
  for (const std::shared_ptr<Allocation>& variable : variables_)
    memory_.free(*variable);
}

void Module::destroy() {
  const Command* command = user();
  for (const std::shared_ptr<Allocation>& variable : variables_)
    command = command ? command : variable->user();
  memory_.core.releasing({.object = this, .action = "destroyed", .user = command});
  freeVariables();
  unlink();
  memory_.core.handles.remove(*this);
}

void Module::link(std::span<Module* const> modules) {
  std::vector<kernel::Module*> codes;
  const auto all = std::make_shared<Modules>();
  std::set<const void*> seen; // lists of modules, and modules
  const auto add = [&](const std::shared_ptr<Module>& module) {
    if (seen.insert(module.get()).second)
      all->push_back(module);
  };
  for (Module* module : modules) {
    codes.push_back(module->code.get());
    add(share(*module));
    if (module->linked_ && seen.insert(module->linked_.get()).second)
      std::ranges::for_each(*module->linked_, add);
  }
  for (Module* module : modules)
    module->linked_ = all;
  if (!codes.empty())
    codes[0]->link(codes);
}

std::vector<std::shared_ptr<Object>> Module::modulesUsedBy(const kernel::Kernel& kernel) {
  std::vector<std::shared_ptr<Object>> used{shared_from_this()};
  if (linked_)
    for (const std::shared_ptr<Module>& other : *linked_)
      if (other.get() != this && other->code->isUsedBy(kernel))
        used.push_back(other);
  return used;
}

const Allocation* Module::findVariable(std::string_view name) const {
  const auto found = variablesByName_.find(name);
  return found != variablesByName_.end() ? found->second : nullptr;
}

} // namespace zesim::model

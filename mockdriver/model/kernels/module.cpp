#include "mockdriver/model/kernels/module.h"

#include "mockdriver/model/machine.h"

#include <fmt/core.h>

#include <algorithm>
#include <dlfcn.h>

namespace zesim::model {
namespace {

constexpr std::string_view libraryName = "libze_sim_kernel.so";

/// It lies beside the driver. A program that has the simulator linked in finds it on its own search path.
const kernel::Library* loadKernelLibrary() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&loadKernelLibrary), &self);
  const std::string_view path = self.dli_fname;
  std::string problem;
  for (const std::string_view folder : {path.substr(0, path.rfind('/') + 1), std::string_view()}) {
    if (void* library = dlopen(fmt::format("{}{}", folder, libraryName).c_str(), RTLD_NOW | RTLD_LOCAL))
      if (void* entry = dlsym(library, "zesimKernelLibrary"))
        return reinterpret_cast<decltype(&zesimKernelLibrary)>(entry)();
    problem = problem.empty() ? dlerror() : problem;
  }
  throw kernel::BuildError(kernel::BuildError::Kind::Unsupported,
                           fmt::format("this build of zesim cannot run kernels (./dev build adds them): {}", problem));
}

} // namespace

const kernel::Library& kernelLibrary() {
  static const kernel::Library* const library = loadKernelLibrary();
  return *library;
}

kernel::Target targetOf(const Machine& machine, const Device& device) {
  const topology::Properties& properties = device.properties();
  return {properties.fp64, properties.subGroupSizes, properties.localMemory, machine.options.kernelCacheDirectory};
}

kernel::Checks checksOf(const Machine& machine) {
  return kernel::Checks()
      .with(kernel::Check::AtomicAlignment)
      .with(kernel::Check::Footprint, machine.options.kernelRaces);
}

void reportBuildError(const Machine& machine, const kernel::BuildError& error) {
  const bool unsupported = error.kind() == kernel::BuildError::Kind::Unsupported;
  const bool malformed = error.kind() == kernel::BuildError::Kind::Invalid;
  machine.report({.rule = unsupported ? Rule::KernelUnsupported : Rule::InvalidArgument,
                  .message = fmt::format("{}{}", malformed ? "the module is not valid: " : "", error.what())});
}

Module::Module(Machine& machine, Context& context, Device& device, std::unique_ptr<kernel::Module> code)
    : ContextObject(context), device(device), code(std::move(code)), machine_(machine) {
  std::vector<kernel::Window> windows;
  try {
    for (const kernel::Variable& variable : this->code->variables()) {
      Allocation& memory = machine.memory.allocate({.context = context,
                                                    .type = ZE_MEMORY_TYPE_DEVICE,
                                                    .device = &device,
                                                    .size = std::max<uint64_t>(variable.size, 1),
                                                    .alignment = variable.alignment,
                                                    .origin = Allocation::Origin::ModuleVariable});
      discardPages(memory); // a variable starts as zeros
      memory.touched = true;
      variables_.push_back(memory.shared_from_this());
      machine.memory.back(memory);
      windows.push_back(
          {memory.range.begin, memory.range.end, reinterpret_cast<uintptr_t>(memory.backing) - memory.range.begin});
    }
  } catch (const Refusal&) {
    freeVariables();
    throw;
  }
  this->code->place(windows);
}

void Module::freeVariables() {
  for (const std::shared_ptr<Allocation>& variable : variables_)
    machine_.memory.free(*variable);
}

void Module::destroy() {
  const auto needsThis = [&](const Command& command) {
    const auto usesVariable = [&](const std::shared_ptr<Allocation>& variable) { return command.uses(*variable); };
    return (command.uses(*this) || std::ranges::any_of(variables_, usesVariable)) && !command.stream->device.card.lost;
  };
  if (const Command* user = machine_.scheduler.findPending(needsThis))
    machine_.report({.rule = Rule::InUse,
                     .message = fmt::format("{} is destroyed while pending work needs it", name()),
                     .object = this,
                     .pending = user});
  freeVariables();
  machine_.handles.remove(*this);
}

const Allocation* Module::findVariable(std::string_view name) const {
  for (size_t i = 0; i < variables_.size(); ++i)
    if (std::ranges::count(code->variables()[i].names, name) != 0)
      return variables_[i].get();
  return nullptr;
}

} // namespace zesim::model

#include "mockdriver/model/kernels/module.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace zesim::model {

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

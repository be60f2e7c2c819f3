#pragma once

#include "mockdriver/model/kernels/compiler.h"
#include "mockdriver/model/memory/memory.h"

namespace zesim::model {

class BuildLog : public Object {
public:
  static constexpr Kind kind{"build-log"};
  std::string text;
};

class Module : public ContextObject {
public:
  static constexpr Kind kind{"module"};

  /// Allocates the module's variables on the device.
  Module(Memory& memory, Context& context, Device& device, std::unique_ptr<kernel::Module> code);
  void destroy();

  /// Lets each of the modules use what the others export.
  static void link(std::span<Module* const> modules);
  /// Drops its references to linked modules, which may refer back to it.
  void unlink() { linked_.reset(); }
  /// For a kernel of this module: this one first, then the linked ones that it needs.
  std::vector<std::shared_ptr<Object>> modulesUsedBy(const kernel::Kernel& kernel);

  /// Null if no variable has that name.
  const Allocation* findVariable(std::string_view name) const;
  /// Null if it exports no function of that name.
  void* functionPointer(const std::string& name);

  Device& device;
  const std::unique_ptr<kernel::Module> code;
  bool wideOffsets = true; ///< its kernels reach 4 GiB and more past a pointer argument

private:
  using Modules = std::vector<std::shared_ptr<Module>>;

  /// It starts as zeros.
  const Allocation& addVariable(uint64_t size, uint64_t alignment);
  void freeVariables();

  Memory& memory_;
  std::shared_ptr<const Modules> linked_;              ///< itself too, and those linked indirectly or destroyed since
  std::vector<std::shared_ptr<Allocation>> variables_; ///< those of code->variables() first
  std::map<uint64_t, const Allocation*> functions_;    ///< the words that the host has asked pointers to, by id
  std::map<std::string_view, const Allocation*> variablesByName_; ///< the names are `code`'s
};

} // namespace zesim::model

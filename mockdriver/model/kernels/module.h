#pragma once

#include "mockdriver/kernel/interface.h"
#include "mockdriver/model/memory/allocation.h"

namespace zesim::model {

class Machine;

class BuildLog : public Object {
public:
  static constexpr Kind kind{"build-log"};
  std::string text;
};

class Module : public ContextObject {
public:
  static constexpr Kind kind{"module"};

  /// Allocates the module's variables on the device.
  Module(Machine& machine, Context& context, Device& device, std::unique_ptr<kernel::Module> code);
  void destroy();

  /// Null if no variable has that name.
  const Allocation* findVariable(std::string_view name) const;

  Device& device;
  const std::unique_ptr<kernel::Module> code;

private:
  void freeVariables();

  Machine& machine_;
  std::vector<std::shared_ptr<Allocation>> variables_; ///< in the order of code->variables()
};

/// Loads libze_sim_kernel.so if this is the first time. Throws kernel::BuildError if it cannot.
const kernel::Library& kernelLibrary();

kernel::Target targetOf(const Machine& machine, const Device& device);
/// What the machine's kernels are compiled and launched with.
kernel::Checks checksOf(const Machine& machine);

/// Reports why a module or kernel cannot be built.
void reportBuildError(const Machine& machine, const kernel::BuildError& error);

} // namespace zesim::model

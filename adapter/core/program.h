#pragma once

#include "adapter/core/context.h"
#include "adapter/core/error.h"

#include <span>

namespace zesim::adapter {

/// Device code, with a state of its own on each device. Thread-safe.
class Program : public Object {
public:
  using Bytes = std::vector<uint8_t>;
  enum class State { Source, Compiled, Executable, Failed };

  /// From SPIR-V, for all devices of the context.
  Program(Context& context, Bytes il);
  /// From one native binary for each device.
  Program(Context& context, const std::vector<Device*>& devices, std::vector<Bytes> binaries);
  /// Over a module of the program's, which serves all devices of the context.
  Program(Context& context, Native<ze_module_handle_t> module);
  ~Program();

  Context& context() const { return *context_; }
  const std::vector<Device*>& devices() const { return devices_; }
  /// Empty unless the program was made from SPIR-V.
  const Bytes& il() const { return il_; }

  void setConstant(uint32_t id, std::span<const uint8_t> value);
  /// Level Zero has no separate compilation, so this only notes the options for the link.
  void compile(const std::vector<Device*>& devices, const std::string& options);
  /// Throws ProgramBuildFailure, and leaves a log.
  void build(const std::vector<Device*>& devices, const std::string& options);
  /// Makes this program, which has no code of its own, from compiled ones. Throws ProgramLinkFailure, and leaves a log.
  void link(const std::vector<Device*>& devices, std::span<Program* const> inputs, const std::string& options);

  struct BuildInfo {
    State state = State::Source;
    std::string options, log;
  };
  BuildInfo buildInfo(Device& device);

  /// The device for which the code that `device` runs was built: itself or its card.
  /// Throws InvalidProgramExecutable if there is none.
  Device& builtFor(Device& device);
  /// The first device that has code. Throws InvalidProgramExecutable if there is none.
  Device& anyBuilt();
  ze_module_handle_t module(Device& device);

  /// Empty where the program is not built.
  Bytes binary(Device& device);
  std::vector<std::string> kernelNames();
  std::span<std::byte> global(Device& device, const char* name);

private:
  struct Build : BuildInfo {
    Bytes binary; ///< if made from one
    ze_module_handle_t module = nullptr;
  };
  /// One piece of SPIR-V with what it is to be compiled with.
  struct Input {
    const Bytes* il = nullptr;
    std::string options;
    std::map<uint32_t, Bytes> constants;
  };

  Build* findBuild(Device& device);
  Input inputFor(Device& device);
  void buildFromIl(Device& device, std::span<const Input> inputs, Status onFailure);
  void createModule(Device& device, const ze_module_desc_t& description, Status onFailure);

  Ref<Context> context_;
  std::vector<Device*> devices_;
  Bytes il_;

  std::mutex mutex_; ///< guards the rest
  std::map<uint32_t, Bytes> constants_;
  std::map<Device*, Build> builds_;
  /// Also those that a later build replaced, of which kernels may be alive.
  std::vector<ze_module_handle_t> ownedModules_;
};

} // namespace zesim::adapter

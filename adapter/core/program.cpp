#include "adapter/core/program.h"

#include "support/ze_enumerate.h"

#include <algorithm>
#include <cstring>
#include <deque>

namespace zesim::adapter {
namespace {

/// Specialisation constants in the arrays that Level Zero takes.
class Constants {
public:
  explicit Constants(const std::map<uint32_t, Program::Bytes>& values) {
    for (const auto& [id, value] : values) {
      ids_.push_back(id);
      values_.push_back(value.data());
    }
    description_ = {static_cast<uint32_t>(ids_.size()), ids_.data(), values_.data()};
  }
  Constants(const Constants&) = delete;

  const ze_module_constants_t* description() const { return &description_; }

private:
  std::vector<uint32_t> ids_;
  std::vector<const void*> values_;
  ze_module_constants_t description_{};
};

/// Destroys the log too.
std::string takeText(const Adapter& adapter, ze_module_build_log_handle_t log) {
  if (!log)
    return {};
  std::string text;
  size_t size = 0;
  if (adapter.ze().zeModuleBuildLogGetString(log, &size, nullptr) == ZE_RESULT_SUCCESS && size > 0) {
    text.resize(size);
    ZESIM_CALL_OR_WARN(adapter, zeModuleBuildLogGetString, log, &size, text.data());
    text.resize(std::strlen(text.c_str()));
  }
  ZESIM_CALL_OR_WARN(adapter, zeModuleBuildLogDestroy, log);
  return text;
}

} // namespace

Program::Program(Context& context, Bytes il)
    : Object(context.dispatch()), context_(context), devices_(context.devices()), il_(std::move(il)) {}

Program::Program(Context& context, const std::vector<Device*>& devices, std::vector<Bytes> binaries)
    : Object(context.dispatch()), context_(context), devices_(devices) {
  for (size_t index = 0; index < devices.size(); ++index) {
    context.requireDevice(*devices[index]);
    builds_[devices[index]].binary = std::move(binaries.at(index));
  }
}

Program::Program(Context& context, Native<ze_module_handle_t> module)
    : Object(context.dispatch()), context_(context), devices_(context.devices()) {
  for (Device* device : devices_) {
    builds_[device].state = State::Executable;
    builds_[device].module = module.handle;
  }
  if (module.owned)
    ownedModules_.push_back(module.handle);
}

Program::~Program() {
  for (ze_module_handle_t module : ownedModules_)
    ZESIM_CALL_OR_WARN(context_->adapter(), zeModuleDestroy, module);
}

void Program::setConstant(uint32_t id, std::span<const uint8_t> value) {
  require(value.size() <= sizeof(uint64_t), Status::InvalidValue, "a specialisation constant has at most 8 bytes");
  const std::lock_guard lock(mutex_);
  Bytes& stored = constants_[id];
  stored.assign(value.begin(), value.end());
  // The driver is not told the size, and reads as much as the constant's type has.
  stored.resize(sizeof(uint64_t));
}

void Program::compile(const std::vector<Device*>& devices, const std::string& options) {
  require(!il_.empty(), Status::InvalidOperation, "only a program made from SPIR-V can be compiled");
  const std::lock_guard lock(mutex_);
  for (Device* device : devices) {
    context_->requireDevice(*device);
    Build& build = builds_[device];
    build.options = options;
    if (!build.module)
      build.state = State::Compiled;
  }
}

void Program::build(const std::vector<Device*>& devices, const std::string& options) {
  const std::lock_guard lock(mutex_);
  for (Device* device : devices) {
    context_->requireDevice(*device);
    if (!il_.empty()) {
      const Input input{&il_, options, constants_};
      builds_[device].options = options;
      buildFromIl(*device, {&input, 1}, Status::ProgramBuildFailure);
      continue;
    }
    const Build* known = findBuild(*device);
    require(known && (known->module || !known->binary.empty()), Status::InvalidOperation,
            "the program has neither SPIR-V nor a binary for the device");
    if (known->module)
      continue;
    builds_[device].options = options;
    createModule(*device,
                 {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                  .format = ZE_MODULE_FORMAT_NATIVE,
                  .inputSize = known->binary.size(),
                  .pInputModule = known->binary.data(),
                  .pBuildFlags = options.c_str()},
                 Status::ProgramBuildFailure);
  }
}

Program::Input Program::inputFor(Device& device) {
  const std::lock_guard lock(mutex_);
  const Build* build = findBuild(device);
  require(!il_.empty() && build && build->state != State::Source && build->state != State::Failed,
          Status::InvalidOperation, "a program must be compiled from SPIR-V for the device before it is linked");
  return {&il_, build->options, constants_};
}

void Program::link(const std::vector<Device*>& devices, std::span<Program* const> programs,
                   const std::string& options) {
  require(!programs.empty(), Status::InvalidSize, "there is nothing to link");
  require(programs.size() == 1 || context_->platform().hasExtension(ZE_MODULE_PROGRAM_EXP_NAME),
          Status::UnsupportedFeature, "the driver cannot link several modules");
  for (Device* device : devices) {
    context_->requireDevice(*device);
    std::vector<Input> inputs;
    for (Program* program : programs) {
      require(&program->context() == context_.get(), Status::InvalidProgram, "the program is of another context");
      Input& input = inputs.emplace_back(program->inputFor(*device));
      if (!options.empty())
        input.options += " " + options;
    }
    const std::lock_guard lock(mutex_);
    builds_[device].options = options;
    buildFromIl(*device, inputs, Status::ProgramLinkFailure);
  }
}

void Program::buildFromIl(Device& device, std::span<const Input> inputs, Status onFailure) {
  std::deque<Constants> constants;
  std::vector<size_t> sizes;
  std::vector<const uint8_t*> codes;
  std::deque<std::string> flags;
  std::vector<const char*> options;
  const char* forLargeMemory =
      context_->adapter().options().relaxedLimits ? " -ze-opt-greater-than-4GB-buffer-required" : "";
  std::vector<const ze_module_constants_t*> descriptions;
  for (const Input& input : inputs) {
    sizes.push_back(input.il->size());
    codes.push_back(input.il->data());
    options.push_back(flags.emplace_back(input.options + forLargeMemory).c_str());
    descriptions.push_back(constants.emplace_back(input.constants).description());
  }
  const ze_module_program_exp_desc_t several{.stype = ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC,
                                             .count = static_cast<uint32_t>(inputs.size()),
                                             .inputSizes = sizes.data(),
                                             .pInputModules = codes.data(),
                                             .pBuildFlags = options.data(),
                                             .pConstants = descriptions.data()};
  createModule(device,
               {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                .pNext = inputs.size() > 1 ? &several : nullptr,
                .format = ZE_MODULE_FORMAT_IL_SPIRV,
                .inputSize = sizes.front(),
                .pInputModule = codes.front(),
                .pBuildFlags = options.front(),
                .pConstants = descriptions.front()},
               onFailure);
}

void Program::createModule(Device& device, const ze_module_desc_t& description, Status onFailure) {
  const Driver& ze = context_->ze();
  Build& build = builds_[&device];
  ze_module_handle_t module = nullptr;
  ze_module_build_log_handle_t log = nullptr;
  const ze_result_t result = ze.zeModuleCreate(context_->handle(), device.handle(), &description, &module, &log);
  build.log = takeText(context_->adapter(), log);
  build.state = State::Failed;
  build.module = nullptr;
  if (result == ZE_RESULT_ERROR_MODULE_BUILD_FAILURE || result == ZE_RESULT_ERROR_MODULE_LINK_FAILURE)
    throw Error(onFailure, "the driver could not build the module: " + build.log);
  check(result, "zeModuleCreate");
  ownedModules_.push_back(module);

  // The driver accepts unresolved imports, in case they are linked in later. Here nothing comes later.
  ze_module_properties_t properties{.stype = ZE_STRUCTURE_TYPE_MODULE_PROPERTIES};
  ZESIM_CALL(ze, zeModuleGetProperties, module, &properties);
  if ((properties.flags & ZE_MODULE_PROPERTY_FLAG_IMPORTS) != 0) {
    build.log += "the module imports symbols that nothing defines\n";
    throw Error(onFailure, build.log);
  }
  build.state = State::Executable;
  build.module = module;
}

Program::Build* Program::findBuild(Device& device) {
  auto entry = builds_.find(&device);
  if (entry == builds_.end())
    entry = builds_.find(device.parent());
  return entry == builds_.end() ? nullptr : &entry->second;
}

Program::BuildInfo Program::buildInfo(Device& device) {
  const std::lock_guard lock(mutex_);
  const Build* build = findBuild(device);
  return build ? static_cast<const BuildInfo&>(*build) : BuildInfo{};
}

Device& Program::builtFor(Device& device) {
  const std::lock_guard lock(mutex_);
  for (Device* candidate : {&device, device.parent()})
    if (const auto entry = builds_.find(candidate); entry != builds_.end() && entry->second.module)
      return *candidate;
  fail(Status::InvalidProgramExecutable, "the program is not built for the device");
}

Device& Program::anyBuilt() {
  const std::lock_guard lock(mutex_);
  for (Device* device : devices_)
    if (const auto entry = builds_.find(device); entry != builds_.end() && entry->second.module)
      return *device;
  for (const auto& [tile, build] : builds_)
    if (build.module)
      return *tile;
  fail(Status::InvalidProgramExecutable, "the program is not built");
}

ze_module_handle_t Program::module(Device& device) {
  Device& target = builtFor(device);
  const std::lock_guard lock(mutex_);
  return builds_[&target].module;
}

Program::Bytes Program::binary(Device& device) {
  const std::lock_guard lock(mutex_);
  const Build* build = findBuild(device);
  if (!build || !build->module)
    return build ? build->binary : Bytes{};
  size_t size = 0;
  ZESIM_CALL(context_->ze(), zeModuleGetNativeBinary, build->module, &size, nullptr);
  Bytes binary(size);
  ZESIM_CALL(context_->ze(), zeModuleGetNativeBinary, build->module, &size, binary.data());
  return binary;
}

std::vector<std::string> Program::kernelNames() {
  ze_module_handle_t built = module(anyBuilt());
  const auto names = ZESIM_ENUMERATE(context_->ze(), zeModuleGetKernelNames, built, static_cast<const char*>(nullptr));
  return {names.begin(), names.end()};
}

std::span<std::byte> Program::global(Device& device, const char* name) {
  size_t size = 0;
  void* address = nullptr;
  const ze_result_t result = context_->ze().zeModuleGetGlobalPointer(module(device), name, &size, &address);
  if (result == ZE_RESULT_ERROR_INVALID_GLOBAL_NAME || result == ZE_RESULT_ERROR_INVALID_ARGUMENT)
    throw Error(Status::InvalidValue, std::string("the program has no global variable named ") + name);
  check(result, "zeModuleGetGlobalPointer");
  return {static_cast<std::byte*>(address), size};
}

} // namespace zesim::adapter

// Modules, their build logs and linking.

#include "mockdriver/model/kernels/module.h"

#include "mockdriver/api/arguments.h"

#include <fmt/core.h>

namespace zesim::api {
namespace {

using model::BuildLog;
using model::Module;

/// Intel's driver takes OpenCL C as a format that the specification does not name.
constexpr uint32_t openClFormat = 3;

void giveLog(Machine& machine, ze_module_build_log_handle_t* handle, std::string text) {
  if (!handle)
    return;
  BuildLog& log = machine.handles.add(std::make_shared<BuildLog>());
  log.text = std::move(text);
  *handle = log.as<ze_module_build_log_handle_t>();
}

kernel::Source sourceOf(Machine& machine, const uint8_t* bytes, size_t size, const ze_module_constants_t* constants) {
  requirePointer(machine, bytes, "pInputModule");
  if (size == 0)
    refuseArgument(machine, ZE_RESULT_ERROR_INVALID_SIZE, "inputSize is 0");
  kernel::Source source{std::as_bytes(std::span(bytes, size))};
  for (uint32_t i = 0; constants && i < constants->numConstants; ++i) {
    requirePointer(machine, constants->pConstantIds, "pConstantIds");
    requirePointer(machine, constants->pConstantValues, "pConstantValues");
    requirePointer(machine, constants->pConstantValues[i], "an element of pConstantValues");
    source.constants[constants->pConstantIds[i]] = constants->pConstantValues[i];
  }
  return source;
}

const ze_module_program_exp_desc_t* programOf(const ze_module_desc_t& desc) {
  return findExtension<const ze_module_program_exp_desc_t>(desc, ZE_STRUCTURE_TYPE_MODULE_DESC,
                                                           ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC);
}

std::vector<kernel::Source> sourcesOf(Machine& machine, const ze_module_desc_t& desc) {
  const auto* program = programOf(desc);
  if (!program)
    return {sourceOf(machine, desc.pInputModule, desc.inputSize, desc.pConstants)};
  if (program->count == 0 || std::bit_cast<uint32_t>(desc.format) != ZE_MODULE_FORMAT_IL_SPIRV)
    refuseArgument(machine, ZE_RESULT_ERROR_INVALID_ARGUMENT, "a module program needs one or more SPIR-V modules");
  requirePointer(machine, program->pInputModules, "pInputModules");
  requirePointer(machine, program->inputSizes, "inputSizes");
  std::vector<kernel::Source> sources;
  sources.reserve(program->count);
  for (uint32_t i = 0; i < program->count; ++i)
    sources.push_back(sourceOf(machine, program->pInputModules[i], program->inputSizes[i],
                               program->pConstants ? program->pConstants[i] : nullptr));
  return sources;
}

/// The other build flags choose among a GPU compiler's optimisations, and change nothing here.
bool asksForWideOffsets(const ze_module_desc_t& desc) {
  const auto has = [](const char* flags) { return flags && std::strstr(flags, "-greater-than-4GB-buffer-required"); };
  const auto* program = programOf(desc);
  return has(desc.pBuildFlags) ||
         (program && program->pBuildFlags && std::ranges::any_of(std::span(program->pBuildFlags, program->count), has));
}

ze_result_t zeModuleCreate(Machine& machine, ze_context_handle_t contextHandle, ze_device_handle_t deviceHandle,
                           const ze_module_desc_t* descriptor, ze_module_handle_t* out,
                           ze_module_build_log_handle_t* log) {
  const std::shared_ptr<model::Context> context = share(machine.get<model::Context>(contextHandle));
  model::Device& device = machine.get<model::Device>(deviceHandle);
  const ze_module_desc_t& desc = required(machine, descriptor, "desc");
  requirePointer(machine, out, "phModule");
  uint32_t format = 0;
  std::memcpy(&format, &desc.format, sizeof format);
  if (format != openClFormat)
    requireAtMost(machine, format, ZE_MODULE_FORMAT_NATIVE, "format");
  machine.checkMembership(*context, device);
  std::vector<kernel::Source> sources = sourcesOf(machine, desc);
  const kernel::Target target = targetOf(machine, device);

  std::unique_ptr<kernel::Module> code;
  kernel::CompiledSource compiled;
  try {
    const kernel::Library& library = model::kernelLibrary(machine);
    code = machine.lock.without([&] {
      if (std::span<const std::byte>& input = sources[0].spirv; format == openClFormat) {
        compiled = library.compileOpenCl({reinterpret_cast<const char*>(input.data()), input.size()}, desc.pBuildFlags,
                                         target);
        input = std::as_bytes(std::span(compiled.spirv));
      }
      return format == ZE_MODULE_FORMAT_NATIVE ? library.load(sources[0].spirv, target)
                                               : library.build(sources, target);
    });
  } catch (const kernel::BuildError& error) {
    model::reportBuildError(machine, error);
    using enum kernel::BuildError::Kind;
    giveLog(machine, log,
            error.kind() == Source ? error.what() : fmt::format("{}error: {}\n", compiled.log, error.what()));
    const bool unreadable =
        format == ZE_MODULE_FORMAT_NATIVE && (error.kind() == Invalid || error.kind() == MachineCode);
    return unreadable ? ZE_RESULT_ERROR_INVALID_NATIVE_BINARY : ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
  }
  Module& module = machine.handles.add(std::make_shared<Module>(machine.memory, *context, device, std::move(code)));
  // A native binary does not say how it was built.
  module.wideOffsets = device.properties().wideOffsets || format == ZE_MODULE_FORMAT_NATIVE || asksForWideOffsets(desc);
  *out = module.as<ze_module_handle_t>();
  giveLog(machine, log, std::move(compiled.log));
  return ZE_RESULT_SUCCESS;
}

void zeModuleDestroy(Machine& machine, ze_module_handle_t module) {
  machine.get<Module>(module).destroy();
}

ze_result_t zeModuleDynamicLink(Machine& machine, uint32_t count, ze_module_handle_t* handles,
                                ze_module_build_log_handle_t* log) {
  requirePointer(machine, handles, "phModules");
  const std::vector<Module*> modules = getAll<Module>(machine, count, handles, "phModules");
  for (const Module* module : modules)
    if (&module->device.card != &modules[0]->device.card)
      machine.refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                     {.rule = Rule::WrongContext,
                      .message = fmt::format("{} on {} is linked with {} on {}", module->name(), module->device.name(),
                                             modules[0]->name(), modules[0]->device.name()),
                      .object = module});
  Module::link(modules);
  std::string text;
  for (const Module* module : modules)
    for (const std::string& name : module->code->unresolved())
      text += fmt::format("error: unresolved external symbol {} in {}\n", name, module->name());
  giveLog(machine, log, text);
  return text.empty() ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_MODULE_LINK_FAILURE;
}

void zeModuleInspectLinkageExt(Machine& machine, ze_linkage_inspection_ext_desc_t* desc, uint32_t count,
                               ze_module_handle_t* handles, ze_module_build_log_handle_t* log) {
  const ze_linkage_inspection_ext_flags_t flags = required(machine, desc, "pInspectDesc").flags;
  requirePointer(machine, handles, "phModules");
  requirePointer(machine, log, "phLog");
  const std::vector<Module*> modules = getAll<Module>(machine, count, handles, "phModules");
  const auto isExported = [&](const std::string& name) {
    return std::ranges::any_of(
        modules, [&](const Module* module) { return std::ranges::count(module->code->exports(), name) != 0; });
  };
  std::string text;
  for (const Module* module : modules) {
    const auto list = [&](ze_linkage_inspection_ext_flag_t flag, std::string_view label,
                          const std::vector<std::string>& names) {
      for (size_t i = 0; (flags & flag) != 0 && i < names.size(); ++i)
        text += fmt::format("{} {} {}\n", module->name(), label, names[i]);
    };
    std::vector<std::string> imports = module->code->imports();
    list(ZE_LINKAGE_INSPECTION_EXT_FLAG_IMPORTS, "imports", imports);
    std::erase_if(imports, isExported);
    list(ZE_LINKAGE_INSPECTION_EXT_FLAG_UNRESOLVABLE_IMPORTS, "cannot resolve", imports);
    list(ZE_LINKAGE_INSPECTION_EXT_FLAG_EXPORTS, "exports", module->code->exports());
  }
  giveLog(machine, log, text);
}

void zeModuleBuildLogDestroy(Machine& machine, ze_module_build_log_handle_t log) {
  machine.handles.remove(machine.get<BuildLog>(log));
}

void zeModuleBuildLogGetString(Machine& machine, ze_module_build_log_handle_t log, size_t* size, char* out) {
  giveString(machine, machine.get<BuildLog>(log).text, size, out);
}

void zeModuleGetNativeBinary(Machine& machine, ze_module_handle_t module, size_t* size, uint8_t* out) {
  const std::vector<std::byte> binary = machine.get<Module>(module).code->nativeBinary();
  required(machine, size, "pSize") = binary.size();
  if (out) // Intel's driver does not read the size, and its callers need not set it
    std::memcpy(out, binary.data(), binary.size());
}

void zeModuleGetGlobalPointer(Machine& machine, ze_module_handle_t handle, const char* name, size_t* size,
                              void** pointer) {
  const Module& module = machine.get<Module>(handle);
  requirePointer(machine, name, "pGlobalName");
  const model::Allocation* variable = module.findVariable(name);
  if (!variable)
    machine.refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                   {.rule = Rule::Suspicious,
                    .message = fmt::format("{} has no variable named {}", module.name(), name),
                    .object = &module});
  if (size)
    *size = variable->range.size();
  if (pointer)
    *pointer = variable->pointer();
}

void zeModuleGetKernelNames(Machine& machine, ze_module_handle_t module, uint32_t* count, const char** out) {
  const std::vector<std::string>& names = machine.get<Module>(module).code->kernelNames();
  if (!names.empty())
    requireArray(machine, count, out);
  enumerate(machine, count, out, names.size(), [&](const char*& name, size_t i) { name = names[i].c_str(); });
}

void zeModuleGetProperties(Machine& machine, ze_module_handle_t module, ze_module_properties_t* properties) {
  const bool linked = machine.get<Module>(module).code->unresolved().empty();
  required(machine, properties, "pModuleProperties").flags = linked ? 0 : ZE_MODULE_PROPERTY_FLAG_IMPORTS;
}

ze_result_t zeModuleGetFunctionPointer(Machine& machine, ze_module_handle_t handle, const char* name, void** pointer) {
  Module& module = machine.get<Module>(handle);
  requirePointer(machine, name, "pFunctionName");
  requirePointer(machine, pointer, "pfnFunction");
  *pointer = module.functionPointer(name);
  if (!*pointer && std::ranges::count(module.code->kernelNames(), name) != 0)
    refuseUnsupported(machine, "a pointer to a kernel");
  return *pointer ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_FUNCTION_NAME;
}

} // namespace

void addModuleEntries(EntryTable& table) {
  ZESIM_ENTRY(zeModuleCreate);
  ZESIM_ENTRY(zeModuleDestroy);
  ZESIM_ENTRY(zeModuleDynamicLink);
  ZESIM_ENTRY(zeModuleInspectLinkageExt);
  ZESIM_ENTRY(zeModuleBuildLogDestroy);
  ZESIM_ENTRY(zeModuleBuildLogGetString);
  ZESIM_ENTRY(zeModuleGetNativeBinary);
  ZESIM_ENTRY(zeModuleGetGlobalPointer);
  ZESIM_ENTRY(zeModuleGetKernelNames);
  ZESIM_ENTRY(zeModuleGetProperties);
  ZESIM_ENTRY(zeModuleGetFunctionPointer);
}

} // namespace zesim::api

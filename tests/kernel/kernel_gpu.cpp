#include "tests/kernel/kernel_gpu.h"

#include <cstring>
#include <fstream>

namespace zesim::test {

Bytes openClModule(const std::string& name, const std::string& build) {
  const std::string folder = OPENCL_MODULES;
  if (folder.empty())
    return {};
  std::ifstream file(folder + "/" + name + "." + build + ".spv", std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string KernelGpu::takeLog(ze_module_build_log_handle_t log) {
  size_t size = 0;
  EXPECT_OK(zeModuleBuildLogGetString(log, &size, nullptr));
  std::string text(size, '?');
  EXPECT_OK(zeModuleBuildLogGetString(log, &size, text.data()));
  EXPECT_OK(zeModuleBuildLogDestroy(log));
  return text.substr(0, text.find('\0'));
}

void WithOpenClC::SetUp() {
  static const std::string log = KernelGpu("single").tryBuildSource("kernel void test() {}").log;
  if (log.find("there is no compiler") != std::string::npos)
    GTEST_SKIP() << log;
}

KernelGpu::Built KernelGpu::tryBuildSource(const std::string& openClC, const char* flags) {
  ze_module_desc_t desc{.pBuildFlags = flags};
  constexpr uint32_t format = 3; // which is no enumerator
  std::memcpy(&desc.format, &format, sizeof format);
  return tryBuild({openClC.c_str(), openClC.c_str() + openClC.size() + 1}, desc);
}

KernelGpu::Built KernelGpu::tryBuild(const Bytes& bytes, ze_module_desc_t desc, size_t device) {
  desc.stype = ZE_STRUCTURE_TYPE_MODULE_DESC;
  desc.inputSize = bytes.size();
  desc.pInputModule = bytes.data();
  Built built;
  ze_module_build_log_handle_t log = nullptr;
  built.result = zeModuleCreate(context, devices.at(device), &desc, &built.module, &log);
  built.log = log ? takeLog(log) : "";
  return built;
}

ze_module_handle_t KernelGpu::build(const Bytes& bytes, size_t device) {
  const Built built = tryBuild(bytes, {}, device);
  EXPECT_OK(built.result) << built.log;
  return built.module;
}

ze_kernel_handle_t KernelGpu::kernel(ze_module_handle_t module, const char* name) {
  const ze_kernel_desc_t desc{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name};
  ze_kernel_handle_t kernel = nullptr;
  EXPECT_OK(zeKernelCreate(module, &desc, &kernel)) << text();
  return kernel;
}

void KernelGpu::set(ze_kernel_handle_t kernel, const Grid& grid, const std::vector<Argument>& arguments) {
  EXPECT_OK(zeKernelSetGroupSize(kernel, grid.size[0], grid.size[1], grid.size[2]));
  uint32_t index = 0;
  for (const Argument& argument : arguments)
    EXPECT_OK(zeKernelSetArgumentValue(kernel, index++, argument.bytes.size(),
                                       argument.isLocal ? nullptr : argument.bytes.data()));
}

ze_result_t KernelGpu::append(ze_command_list_handle_t list, ze_kernel_handle_t kernel, const Grid& grid,
                              const std::vector<Argument>& arguments) {
  set(kernel, grid, arguments);
  return zeCommandListAppendLaunchKernel(list, kernel, &grid.groups, nullptr, 0, nullptr);
}

void KernelGpu::run(ze_kernel_handle_t kernel, const Grid& grid, const std::vector<Argument>& arguments,
                    size_t device) {
  ze_command_list_handle_t list = inOrderList(device);
  EXPECT_OK(append(list, kernel, grid, arguments)) << text();
  EXPECT_OK(finish(list));
  EXPECT_OK(zeCommandListDestroy(list));
}

} // namespace zesim::test

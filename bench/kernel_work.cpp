#include "bench/kernel_work.h"

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS // Oclgrind cannot make a queue in the newer way
#include <CL/cl.h>

#include <fstream>
#include <numeric>

namespace zesim::bench {
namespace {

std::vector<uint8_t> readFile(const char* path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// Small whole numbers, so that sums are exact in any order.
std::vector<float> inputFor(const Work& work) {
  std::vector<float> values(work.items());
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<float>(i % 7);
  return values;
}

void checkCl(cl_int status) {
  if (status != CL_SUCCESS)
    throw std::runtime_error("OpenCL failed with " + std::to_string(status));
}

double sumOfOutput(const Prepared& prepared, const Work& work) {
  std::vector<float> values(work.items());
  prepared.launch();
  prepared.readOutput(values);
  return std::accumulate(values.begin(), values.end(), 0.0);
}

} // namespace

Prepared prepareOurs(const Session& gpu, const Work& work) {
  const std::vector<uint8_t> bytes = readFile(KERNELS_SPIRV);
  const ze_module_desc_t moduleDesc{
      .stype = ZE_STRUCTURE_TYPE_MODULE_DESC, .inputSize = bytes.size(), .pInputModule = bytes.data()};
  const ze_kernel_desc_t kernelDesc{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = work.kernel};
  ze_module_handle_t module = nullptr;
  ze_kernel_handle_t kernel = nullptr;
  check(gpu.moduleTable.pfnCreate(gpu.context, gpu.devices[0], &moduleDesc, &module, nullptr));
  check(gpu.kernelTable.pfnCreate(module, &kernelDesc, &kernel));
  ze_command_list_handle_t list = gpu.newList();
  const auto copy = [&gpu, list, size = work.items() * sizeof(float)](void* to, const void* from) {
    check(gpu.listTable.pfnAppendMemoryCopy(list, to, from, size, nullptr, 0, nullptr));
    check(gpu.listTable.pfnHostSynchronize(list, UINT64_MAX));
  };
  std::array<void*, 3> arrays{};
  for (uint32_t i = 0; i < arrays.size(); ++i) {
    copy(arrays[i] = gpu.allocate(work.items() * sizeof(float)), inputFor(work).data());
    check(gpu.kernelTable.pfnSetArgumentValue(kernel, i, sizeof(void*), &arrays[i]));
  }
  const auto narrow = [](size_t value) { return static_cast<uint32_t>(value); };
  const uint32_t n = narrow(work.global[0]);
  check(gpu.kernelTable.pfnSetArgumentValue(kernel, 3, sizeof n, &n));
  check(gpu.kernelTable.pfnSetGroupSize(kernel, narrow(work.local[0]), narrow(work.local[1]), 1));
  const ze_group_count_t groups{narrow(work.global[0] / work.local[0]), narrow(work.global[1] / work.local[1]), 1};
  return {[=, &gpu] {
            check(gpu.listTable.pfnAppendLaunchKernel(list, kernel, &groups, nullptr, 0, nullptr));
            check(gpu.listTable.pfnHostSynchronize(list, UINT64_MAX));
          },
          [=](std::vector<float>& values) { copy(values.data(), arrays[0]); }};
}

Prepared preparePeer(const Work& work, Form form) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  checkCl(clGetPlatformIDs(1, &platform, nullptr));
  checkCl(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr));
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  const std::vector<uint8_t> bytes = readFile(form == Form::Spirv ? KERNELS_SPIRV : KERNELS_SOURCE);
  const auto* text = reinterpret_cast<const char*>(bytes.data());
  const size_t length = bytes.size();
  cl_program program = form == Form::Spirv ? clCreateProgramWithIL(context, text, length, nullptr)
                                           : clCreateProgramWithSource(context, 1, &text, &length, nullptr);
  checkCl(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
  cl_kernel kernel = clCreateKernel(program, work.kernel, nullptr);
  const size_t size = work.items() * sizeof(float);
  std::array<cl_mem, 3> arrays{};
  for (cl_uint i = 0; i < arrays.size(); ++i) {
    arrays[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, inputFor(work).data(), nullptr);
    checkCl(clSetKernelArg(kernel, i, sizeof(cl_mem), &arrays[i]));
  }
  const auto n = static_cast<int>(work.global[0]);
  checkCl(clSetKernelArg(kernel, 3, sizeof n, &n));
  return {[=] {
            checkCl(clEnqueueNDRangeKernel(queue, kernel, 2, nullptr, work.global.data(), work.local.data(), 0, nullptr,
                                           nullptr));
            checkCl(clFinish(queue));
          },
          [=](std::vector<float>& values) {
            checkCl(clEnqueueReadBuffer(queue, arrays[0], CL_TRUE, 0, size, values.data(), 0, nullptr, nullptr));
          }};
}

void requireSameResults(const Prepared& one, const Prepared& other, const Work& work) {
  const double expected = sumOfOutput(other, work);
  // Not exactly equal, since a peer may fuse multiplications with additions.
  if (std::abs(sumOfOutput(one, work) - expected) > 1e-3 * expected)
    throw std::runtime_error(std::string(work.kernel) + " gives other results than its peer");
}

Body timed(const Prepared& prepared) {
  return [prepared](benchmark::State& state) {
    while (state.KeepRunning())
      prepared.launch();
  };
}

} // namespace zesim::bench

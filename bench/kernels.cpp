// The kernels of kernels.cl with every check on, beside Intel's OpenCL CPU runtime running the same SPIR-V.

#include "bench/compare.h"
#include "bench/session.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <numeric>

namespace zesim::bench {
namespace {

struct Work {
  const char* title;
  const char* kernel;
  std::array<size_t, 2> global, local;
  double goal;
  size_t items() const { return global[0] * global[1]; }
};

constexpr Work works[] = {
    {"saxpy, 16M floats", "saxpy", {1 << 24, 1}, {256, 1}, 1.5},
    {"stencil, 4096 x 4096", "stencil", {4096, 4096}, {64, 4}, 1.5},
    {"mandelbrot, 1024 x 1024", "mandelbrot", {1024, 1024}, {64, 4}, 1.5},
    {"tiled matmul, 512 x 512", "matmul", {512, 512}, {16, 16}, 3},
    {"tree sum, 4M floats", "tree_sum", {1 << 22, 1}, {256, 1}, 3},
    {"empty launch and wait", "empty", {1, 1}, {1, 1}, 0.5},
};
constexpr Work firstWork{"", "matmul", {16, 16}, {16, 16}, 0};

std::vector<uint8_t> spirv() {
  std::ifstream file(KERNELS_SPIRV, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// Small whole numbers, so that sums are exact in any order.
std::vector<float> inputFor(const Work& work) {
  std::vector<float> values(work.items());
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<float>(i % 7);
  return values;
}

/// A kernel with its arguments set. Both kinds live until the process ends.
struct Prepared {
  std::function<void()> launch;
  std::function<void(std::vector<float>&)> readOutput;
};

Prepared prepareOurs(const Work& work) {
  static const Session gpu(ZESIM_LIBRARY);
  const std::vector<uint8_t> bytes = spirv();
  const ze_module_desc_t moduleDesc{.inputSize = bytes.size(), .pInputModule = bytes.data()};
  const ze_kernel_desc_t kernelDesc{.pKernelName = work.kernel};
  ze_module_handle_t module = nullptr;
  ze_kernel_handle_t kernel = nullptr;
  check(gpu.moduleTable.pfnCreate(gpu.context, gpu.devices[0], &moduleDesc, &module, nullptr));
  check(gpu.kernelTable.pfnCreate(module, &kernelDesc, &kernel));
  ze_command_list_handle_t list = gpu.newList();
  const auto copy = [list, size = work.items() * sizeof(float)](void* to, const void* from) {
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
  return {[=] {
            check(gpu.listTable.pfnAppendLaunchKernel(list, kernel, &groups, nullptr, 0, nullptr));
            check(gpu.listTable.pfnHostSynchronize(list, UINT64_MAX));
          },
          [=](std::vector<float>& values) { copy(values.data(), arrays[0]); }};
}

void checkCl(cl_int status) {
  if (status != CL_SUCCESS)
    throw std::runtime_error("OpenCL failed with " + std::to_string(status));
}

Prepared preparePeer(const Work& work) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  checkCl(clGetPlatformIDs(1, &platform, nullptr));
  checkCl(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr));
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
  const std::vector<uint8_t> bytes = spirv();
  cl_program program = clCreateProgramWithIL(context, bytes.data(), bytes.size(), nullptr);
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

double sumOfOutput(const Prepared& prepared, const Work& work) {
  std::vector<float> values(work.items());
  prepared.launch();
  prepared.readOutput(values);
  return std::accumulate(values.begin(), values.end(), 0.0);
}

void compareLaunches(const Work& work) {
  const Prepared ours = prepareOurs(work), peer = preparePeer(work);
  // Not exactly equal, since the peer may fuse multiplications with additions.
  if (std::abs(sumOfOutput(ours, work) - sumOfOutput(peer, work)) > 1e-3 * sumOfOutput(peer, work))
    throw std::runtime_error(std::string(work.kernel) + " gives other results than its peer");
  const auto timed = [](const Prepared& prepared) {
    return [prepared](benchmark::State& state) {
      while (state.KeepRunning())
        prepared.launch();
    };
  };
  compare(work.title, timed(ours), "OpenCL CPU", timed(peer), work.goal);
}

/// Times a whole process that starts its runtime, builds the module and launches one kernel.
Body firstLaunch(std::string side, const std::string& cache) {
  return [=](benchmark::State& state) mutable {
    setenv("ZESIM_KERNEL_CACHE", cache.c_str(), 1);
    std::string self = "/proc/self/exe", mode = "--first-launch";
    const std::array<char*, 4> arguments{self.data(), mode.data(), side.data(), nullptr};
    while (state.KeepRunning()) {
      pid_t child = 0;
      int status = -1;
      if (posix_spawn(&child, self.c_str(), nullptr, nullptr, arguments.data(), environ) != 0 ||
          waitpid(child, &status, 0) < 0 || status != 0)
        throw std::runtime_error("the first launch failed");
    }
  };
}

} // namespace
} // namespace zesim::bench

int main(int argc, char** argv) {
  using namespace zesim::bench;
  setenv("ZESIM_TOPOLOGY", "single", 1);
  setenv("OCL_ICD_VENDORS", OPENCL_VENDORS, 1);
  int status = 0;
  if (argc == 3 && argv[1] == std::string("--first-launch")) {
    (argv[2] == std::string("ours") ? prepareOurs : preparePeer)(firstWork).launch();
  } else {
    const std::string cache = std::filesystem::temp_directory_path() / ("zesim-bench-" + std::to_string(getpid()));
    setenv("ZESIM_KERNEL_CACHE", cache.c_str(), 1);
    for (const Work& work : works)
      compareLaunches(work);
    compare("first launch, cold cache", firstLaunch("ours", "off"), "OpenCL CPU", firstLaunch("peer", "off"), 1);
    compare("first launch, warm cache", firstLaunch("ours", cache), "OpenCL CPU", firstLaunch("peer", "off"), 0.1);
    status = runComparisons(argc, argv);
    std::filesystem::remove_all(cache);
  }
  std::fflush(stdout);
  _exit(status); // nothing was released, which the simulator would report
}

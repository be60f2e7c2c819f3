#pragma once

#include "tests/kernel/assembly.h"
#include "tests/simulator/gpu.h"

#include <array>
#include <span>

namespace zesim::test {

/// A file of tests/kernel/opencl, as the build "optimised" or "debug" left it, or the "helpers" in "llvm". Empty if it
/// could not be compiled.
Bytes openClModule(const std::string& name, const std::string& build);

struct LocalBytes {
  size_t size;
};

/// A kernel argument: a copy of any value, or an amount of local memory.
struct Argument {
  template <class T>
  Argument(const T& value) : bytes(reinterpret_cast<const char*>(&value), sizeof(T)) {} // NOLINT(bugprone-sizeof-*)
  template <class T>
  Argument(std::span<T> memory) : Argument(memory.data()) {}
  Argument(LocalBytes local) : bytes(local.size, 0), isLocal(true) {}
  std::string bytes;
  bool isLocal = false;
};

struct Grid {
  ze_group_count_t groups{1, 1, 1};
  std::array<uint32_t, 3> size{1, 1, 1};
};
inline Grid line(uint32_t groups, uint32_t size) {
  return {{groups, 1, 1}, {size, 1, 1}};
}

/// Helpers fail the test if a call fails, unless they return its result.
class KernelGpu : public Gpu {
public:
  using Gpu::Gpu;

  struct Built {
    ze_result_t result{};
    ze_module_handle_t module = nullptr;
    std::string log;
  };
  Built tryBuild(const Bytes& bytes, ze_module_desc_t desc = {}, size_t device = 0);
  ze_module_handle_t build(const Bytes& bytes, size_t device = 0);
  Built tryBuildSource(const std::string& openClC, const char* flags = "-cl-std=CL2.0");
  ze_kernel_handle_t kernel(ze_module_handle_t module, const char* name = "test");
  ze_kernel_handle_t kernel(const Assembly& assembly, size_t device = 0) {
    return kernel(build(assemble(assembly), device));
  }
  /// Destroys the log.
  std::string takeLog(ze_module_build_log_handle_t log);

  void set(ze_kernel_handle_t kernel, const Grid& grid, const std::vector<Argument>& arguments);
  ze_result_t append(ze_command_list_handle_t list, ze_kernel_handle_t kernel, const Grid& grid,
                     const std::vector<Argument>& arguments);
  /// Launches and waits.
  void run(ze_kernel_handle_t kernel, const Grid& grid, const std::vector<Argument>& arguments, size_t device = 0);

  /// Host memory that holds exactly these values.
  template <class T>
  std::span<T> array(const std::vector<T>& values) {
    const std::span memory(reinterpret_cast<T*>(hostMemory(values.size() * sizeof(T))), values.size());
    std::copy(values.begin(), values.end(), memory.begin());
    return memory;
  }
  template <class T = uint32_t>
  std::span<T> zeros(size_t count) {
    return array(std::vector<T>(count));
  }
};

/// Skips its tests where OpenCL C cannot be compiled.
class WithOpenClC : public testing::Test {
protected:
  void SetUp() override;
};

template <class T>
std::vector<T> valuesOf(std::span<T> memory) {
  return {memory.begin(), memory.end()};
}

} // namespace zesim::test

#pragma once

#include "mockdriver/kernel/abi.h"
#include "mockdriver/kernel/run/constant_pool.h"

#include <chrono>
#include <functional>

namespace zesim::kernel {

/// What all the compiled variants of a kernel have in common. What it points at is the kernel's to keep alive.
struct KernelData {
  struct Local {
    std::string name;
    uint64_t size = 0;
  };
  const KernelInfo* info = nullptr;
  std::vector<uint64_t> variables; ///< their addresses, for GroupState::variables
  std::vector<Local> locals;
  std::vector<const ConstantPool*> constants;

  const Window* constantNear(uint64_t address) const {
    for (const ConstantPool* pool : constants)
      if (const Window* found = pool->near(address))
        return found;
    return nullptr;
  }
};

struct Executable {
  const KernelData& data;
  const Code& code;
  Variant variant;
  PassFunction pass = nullptr;
};

/// How a launch leaves quick code, once that has run for as long as better code takes to compile.
struct Upgrade {
  std::chrono::steady_clock::time_point due;
  std::function<Executable()> compile; ///< any thread may call it
};

/// Runs the work-groups on the calling thread, and on others too if there is enough to do. `upgrade` may be null.
Outcome run(const Executable& executable, const Launch& launch, const Upgrade* upgrade);

} // namespace zesim::kernel

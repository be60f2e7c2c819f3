#pragma once

#include "proof/run/buffer.h"
#include "proof/run/commands.h"

namespace zesim::proof {

/// What one thread has in one context: memory, the bytes that belong there, and the commands on it.
class Workload {
public:
  /// Workloads of different numbers write different bytes.
  Workload(Context& context, uint64_t number) : context_(context), noise_(number), commands_(context) {}

  /// For operations on allocations, buffers and events. Throws CallFailed and Violation.
  void perform(const Operation& operation, Turn& turn);
  Commands& commands() { return commands_; }
  /// Frees and releases everything. Commands should have been settled.
  void release(Turn& turn);

  /// Null if there is none of that name.
  Allocation* find(std::string_view name);

private:
  void allocate(const Allocate& step, Turn& turn);
  void free(const std::string& name, Turn& turn);

  Context& context_;
  Noise noise_;
  std::map<std::string, Allocation, std::less<>> allocations_;
  std::map<const uint8_t*, const std::string*> names_; ///< of the allocations, by address
  std::map<std::string, Buffer> buffers_;
  Commands commands_;
};

} // namespace zesim::proof

#pragma once

#include "mockdriver/kernel/abi.h"

#include <string_view>

namespace zesim::kernel {

/// An operation that LLVM has no instruction for. Between translation and widening it is a call of an undefined
/// function, whose name carries these fields so that the optimiser cannot mix two of them up.
struct Primitive {
  /// Those up to Local only read what is fixed for the batch.
  enum class Kind : uint32_t {
    Lane,        ///< the work-item's position in its batch
    GroupField,  ///< the uint64_t at offset `index` of GroupState
    BatchField,  ///< the same of Batch
    Zero,        ///< a number that the optimiser does not know
    Undefined,   ///< the bytes of fresh memory, with the origin Code::origins[index]
    Variable,    ///< the address of module variable `index`
    Local,       ///< the address of local variable `index`
    ActiveLanes, ///< their mask; not for the optimiser to see
    Barrier,     ///< of the work-group; `index` is a Meeting
    LaneBarrier, ///< likewise of the sub-group: lanes run in step, so it keeps accesses from moving across it
    Yield,       ///< lets other batches run
    Service,     ///< with operation `index`
  };
  Kind kind{};
  uint32_t index = 0;
  Service service{};
  ScalarType type;
  uint32_t operands = 0;

  std::string name() const;
  static std::optional<Primitive> parse(std::string_view name);
};

/// Debug locations carry an index into Code::sourceLines as their line, and this column if that is in a library header.
inline constexpr unsigned libraryColumn = 1;

} // namespace zesim::kernel

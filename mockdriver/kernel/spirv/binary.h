#pragma once

#include "mockdriver/kernel/errors.h"

#define SPV_ENABLE_UTILITY_CODE
#include <spirv/unified1/spirv.hpp>

namespace zesim::kernel::spirv {

using Id = uint32_t;
inline constexpr Id maxIdBound = 0x3FFFFF; ///< the specification's universal limit

/// Numbers from Intel's and Khronos's extensions that older SPIR-V headers lack.
namespace newer {
inline constexpr uint32_t opTypeCooperativeMatrix = 4456;
inline constexpr uint32_t opMatrixLoad = 4457;
inline constexpr uint32_t opMatrixStore = 4458;
inline constexpr uint32_t opMatrixMulAdd = 4459;
inline constexpr uint32_t opMatrixLength = 4460;
inline constexpr uint32_t opMatrixLoadChecked = 6193;
inline constexpr uint32_t opMatrixStoreChecked = 6194;
inline constexpr uint32_t opMatrixConstructChecked = 6195;
inline constexpr uint32_t opJointMatrixCoordinates = 6440;
inline constexpr uint32_t opMatrixPrefetch = 6449;
inline constexpr uint32_t opMaskedGather = 6428;
inline constexpr uint32_t opMaskedScatter = 6429;
inline constexpr uint32_t opHandleToImage = 6529;
inline constexpr uint32_t opHandleToSampledImage = 6531;
inline constexpr uint32_t opConvertFToBF16 = 6116;
inline constexpr uint32_t opConvertBF16ToF = 6117;
inline constexpr uint32_t opTypeJointMatrix = 6119;
inline constexpr uint32_t opTypeJointMatrixV2 = 6184;
inline constexpr uint32_t opSubgroupBlockPrefetch = 6221;
inline constexpr uint32_t opArithmeticFence = 6145;
inline constexpr uint32_t opBitwiseFunction = 6242;
inline constexpr uint32_t opComplexFMul = 6415;
inline constexpr uint32_t opComplexFDiv = 6416;
inline constexpr uint32_t opRoundFToTF32 = 6426;
inline constexpr uint32_t decorationHostAccessDraft = 6147;
inline constexpr uint32_t decorationHostAccess = 6188;
} // namespace newer

/// "OpLoad"
std::string opcodeName(uint32_t opcode);
/// The number of the OpenCL.std instruction of that name ("tanh").
std::optional<uint32_t> findOpenClInstruction(std::string_view name);

/// A view of one instruction. Reading past its end throws BuildError.
struct Instruction {
  uint32_t opcode = 0;
  uint32_t position = 0; ///< in words from the start of the module
  std::span<const uint32_t> operands;

  size_t size() const { return operands.size(); }
  uint32_t operator[](size_t index) const;
  /// The string that starts at operand `index`, which is moved past it.
  std::string string(size_t& index) const;
  std::string stringAt(size_t index) const { return string(index); }
  /// The id that it defines, if it is known to define one.
  std::optional<Id> result() const;
  /// Whether it may stand between a function's parameters and blocks: a line number or other debug information.
  bool mayStandOutsideBlocks() const {
    return opcode == spv::OpLine || opcode == spv::OpNoLine || opcode == spv::OpNop || opcode == spv::OpExtInst;
  }
  /// Throws the error again; if it is about invalid input, with this instruction's name and position.
  [[noreturn]] void rethrow(const BuildError& error) const;
};

/// A module cut into instructions. Its header, their lengths and the ids that they define have been checked.
class Binary {
public:
  explicit Binary(std::span<const std::byte> bytes);
  Binary(const Binary&) = delete;
  Binary& operator=(const Binary&) = delete;

  std::span<const Instruction> instructions() const { return instructions_; }
  bool defines(Id id) const { return id < defined_.size() && defined_[id]; }

private:
  void split(const std::vector<uint32_t>& words);
  void checkResults();

  std::vector<uint32_t> operands_;
  std::vector<Instruction> instructions_;
  std::vector<bool> defined_;
};

} // namespace zesim::kernel::spirv
